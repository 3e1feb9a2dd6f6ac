package testenv

import (
	"crypto/tls"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Redate returns a service account's token with other dates, signed so that the API server accepts it.
func (c *ControlPlane) Redate(token string, issued, expires time.Time) (string, error) {
	signer, err := tls.LoadX509KeyPair(c.path("serving.crt"), c.path("serving.key"))
	if err != nil {
		return "", err
	}
	claims := jwt.MapClaims{}
	parsed, _, err := jwt.NewParser().ParseUnverified(token, claims)
	if err != nil {
		return "", err
	}
	claims["iat"], claims["nbf"], claims["exp"] = issued.Unix(), issued.Unix(), expires.Unix()
	return parsed.SignedString(signer.PrivateKey)
}
