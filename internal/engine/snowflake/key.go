package snowflake

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/sqltext"
)

var (
	// keyFrame is what surrounds a key's base64. An environment variable often has \n in place of each line break.
	keyFrame = regexp.MustCompile(`-----[A-Z ]+-----|\\[nr]`)
	keyStart = regexp.MustCompile(`-----BEGIN |^\s*MII[A-Za-z0-9+/]{40}`)
)

// isKeyText tells a key, in PEM or as its base64 alone, from the path of one.
func isKeyText(setting string) bool { return keyStart.MatchString(setting) }

func keyLines(text string) []string {
	return slices.DeleteFunc(strings.Fields(keyFrame.ReplaceAllString(text, " ")), func(line string) bool { return len(line) < sqltext.LongSecret })
}

func parseKey(text string) (*rsa.PrivateKey, error) {
	if strings.Contains(text, "ENCRYPTED") {
		return nil, errors.New("private_key has a passphrase. Remove it with: openssl pkcs8 -topk8 -nocrypt -in KEY -out NEW")
	}
	der, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(keyFrame.ReplaceAllString(text, " ")), ""))
	parsed, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		parsed, err = x509.ParsePKCS1PrivateKey(der)
	}
	if key, isRSA := parsed.(*rsa.PrivateKey); err == nil && isRSA {
		return key, nil
	}
	return nil, errors.New("private_key is not an RSA private key in PEM")
}

// key reads a file anew for each session, so a key that is rotated there needs no restart.
func (w *warehouse) key() (*rsa.PrivateKey, error) {
	if isKeyText(w.settings.PrivateKey) {
		return parseKey(w.settings.PrivateKey)
	}
	text, err := w.ReadKeyFile(w.settings.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("private_key is neither a key nor a file that can be read: %w", err)
	}
	return parseKey(string(text))
}
