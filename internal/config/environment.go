package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{(?:[A-Za-z_][A-Za-z0-9_]*\})?`)

// expand replaces each ${NAME} in one value. What it puts in is not read again, and $${ gives a plain ${.
func expand(value string) (string, error) {
	var unset []string
	var err error
	expanded := reference.ReplaceAllStringFunc(value, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			err = errors.New("Write an environment variable as ${NAME}, with no default, and a plain ${ as $${.")
			return ""
		}
		name := match[2 : len(match)-1]
		found, ok := os.LookupEnv(name)
		if !ok {
			unset = append(unset, name)
		}
		return found
	})
	if len(unset) > 0 {
		err = fmt.Errorf("Not set in the environment: %s.", strings.Join(unset, ", "))
	}
	return expanded, err
}
