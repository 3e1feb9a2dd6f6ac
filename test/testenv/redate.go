package testenv

import (
	"time"

	"github.com/golang-jwt/jwt/v5"
	"k8s.io/client-go/util/keyutil"
)

// Redate returns a service account's token with other dates, signed so that the API server accepts it.
func (c *ControlPlane) Redate(token string, issued, expires time.Time) (string, error) {
	key, err := keyutil.PrivateKeyFromFile(c.path(servingKeyFile))
	if err != nil {
		return "", err
	}
	claims := jwt.MapClaims{}
	parsed, _, err := jwt.NewParser().ParseUnverified(token, claims)
	if err != nil {
		return "", err
	}
	claims["iat"] = issued.Unix()
	claims["nbf"] = issued.Unix()
	claims["exp"] = expires.Unix()
	return parsed.SignedString(key)
}
