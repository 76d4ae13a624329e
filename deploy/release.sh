#!/bin/sh
# Builds dist/medallion-bot_VERSION_OS_ARCH.tar.gz and its checksum, for this machine's platform: DuckDB needs cgo.
# Usage: deploy/release.sh [VERSION]
set -eu
cd "$(dirname "$0")/.."

version=${1:-$(git describe --tags --always --dirty)}
case $version in *[!A-Za-z0-9.+_-]*)
  echo "A version has only letters, digits and . + _ -, and this is: $version" >&2
  exit 2 ;;
esac
name=medallion-bot_${version}_$(go env GOOS)_$(go env GOARCH)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/$name/deploy" dist
CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/$name/bot" ./cmd/bot
cp -R README.md CHANGELOG.md docs "$stage/$name/"
cp -R deploy/medallion-bot.service deploy/kubernetes.yaml deploy/slack-manifest.yaml deploy/examples "$stage/$name/deploy/"
tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
(cd dist && openssl dgst -sha256 -r "$name.tar.gz" >"$name.tar.gz.sha256")
echo "dist/$name.tar.gz"
