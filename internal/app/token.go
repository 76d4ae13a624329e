package app

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"medallion-bot/internal/config"
)

const tokenFileName = "operator.token"

// ensureToken gives the operator an API token when no user has one, so that the server is neither open nor useless.
// It returns the file that keeps the token from one start to the next.
func ensureToken(cfg *config.Config) (path string, err error) {
	for _, user := range cfg.Users {
		if user.APIToken != "" {
			return "", nil
		}
	}
	path = filepath.Join(cfg.DataDir, tokenFileName)
	kept, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	token := strings.TrimSpace(string(kept))
	if token == "" {
		token = rand.Text()
		if err := os.MkdirAll(cfg.DataDir, 0o700); err != nil {
			return "", err
		}
		if err := renameio.WriteFile(path, []byte(token+"\n"), 0o600, renameio.WithTempDir(cfg.DataDir)); err != nil {
			return "", err
		}
	}
	cfg.Users[config.Operator] = config.User{Role: config.Admin, APIToken: token}
	return path, os.Chmod(path, 0o600)
}
