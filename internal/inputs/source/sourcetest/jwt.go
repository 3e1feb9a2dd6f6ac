package sourcetest

import (
	"encoding/base64"
	"fmt"
	"time"
)

// JWT returns a token with these dates and no valid signature.
func JWT(issued, expires time.Time) string {
	claims := fmt.Appendf(nil, `{"iat":%d,"exp":%d}`, issued.Unix(), expires.Unix())
	return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + base64.RawURLEncoding.EncodeToString(claims) + ".unsigned"
}
