package clustersecret

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	zeroJSON = regexp.MustCompile(`^(null|false|0|""|\{\s*\}|\[\s*\])$`)
	// plainKey matches the keys that a message may show. Any other may be a credential in the wrong place.
	plainKey = regexp.MustCompile(`^[A-Za-z][-A-Za-z_]{0,39}$`)
)

// UnknownConfigKeys returns the dotted paths of the keys that are set in a Secret's config, and that Config does not have.
// A newer Argo CD may read them, and the next write of the config drops them.
func UnknownConfigKeys(secret *corev1.Secret) []string {
	return unknownKeys(secret.Data[keyConfig], reflect.TypeFor[Config](), "")
}

func unknownKeys(data []byte, object reflect.Type, prefix string) (unknown []string) {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(data, &values) // ConfigOf tells of one that does not parse.
	fields := reflect.VisibleFields(object)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		i := slices.IndexFunc(fields, func(field reflect.StructField) bool {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return strings.EqualFold(name, key) // As Argo CD matches them.
		})
		switch {
		case i >= 0 && fields[i].Type.Kind() == reflect.Pointer:
			unknown = append(unknown, unknownKeys(values[key], fields[i].Type.Elem(), prefix+key+".")...)
		case i >= 0 && fields[i].Type.Kind() == reflect.Struct:
			unknown = append(unknown, unknownKeys(values[key], fields[i].Type, prefix+key+".")...)
		case i >= 0, zeroJSON.Match(values[key]):
		case plainKey.MatchString(key):
			unknown = append(unknown, prefix+key)
		default:
			unknown = append(unknown, prefix+"(name withheld)")
		}
	}
	return unknown
}
