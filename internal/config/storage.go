package config

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/storage"
	"medallion-bot/internal/yamlfile"
)

type storageKeys struct {
	yamlfile.Keys
	Type      string `yaml:"type" required:"true" enum:"s3"`
	Bucket    string `yaml:"bucket" required:"true"`
	Region    string `yaml:"region" default:"us-east-1"`
	Endpoint  string `yaml:"endpoint"`
	AccessKey string `yaml:"access_key" required:"true"`
	SecretKey string `yaml:"secret_key" required:"true"`
}

func (r reader) storage(node *yaml.Node) (buckets []storage.Settings) {
	for name, value := range r.Entries(node, "storage") {
		var keys storageKeys
		r.Decode(value, fmt.Sprintf("storage %q", name.Value), &keys)
		if strings.ContainsAny(keys.Bucket, "/:") {
			r.Fault(keys.At("bucket"), `"bucket" is the bucket's name alone, with no s3:// and no folder.`)
		}
		if other := slices.IndexFunc(buckets, func(s storage.Settings) bool { return s.Bucket == keys.Bucket }); other >= 0 && keys.Bucket != "" {
			r.Fault(keys.At("bucket"), `Storage %q and %q have the same "bucket".`, buckets[other].Name, name.Value)
		}
		if keys.Endpoint != "" {
			keys.Endpoint = r.url(keys.Keys, "endpoint", keys.Endpoint)
		}
		buckets = append(buckets, storage.Settings{
			Name: name.Value, Bucket: keys.Bucket, Region: keys.Region, Endpoint: keys.Endpoint,
			AccessKey: strings.TrimSpace(keys.AccessKey), SecretKey: strings.TrimSpace(keys.SecretKey),
		})
	}
	return buckets
}
