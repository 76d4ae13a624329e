// Package storage lists and downloads the objects of an S3 bucket.
package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Scheme starts the address of an object.
const Scheme = "s3://"

// Settings is one entry under `storage` in bot.yaml.
type Settings struct {
	Name      string
	Bucket    string `yaml:"bucket" required:"true"`
	Region    string `yaml:"region" default:"us-east-1"`
	Endpoint  string `yaml:"endpoint"` // "" for AWS
	AccessKey string `yaml:"access_key" required:"true"`
	SecretKey string `yaml:"secret_key" required:"true"`
}

// Object is one version of a stored file.
type Object struct {
	URL      string // s3://BUCKET/KEY
	Size     int64
	Modified time.Time
	ETag     string
}

var (
	// ErrReplaced means that an object is no longer the one that was listed.
	ErrReplaced = errors.New("it was replaced or deleted while it was being read")
	// ErrForbidden means that an object is listed, but may not be read.
	ErrForbidden = errors.New("the keys may list it but not read it, or it is archived")
	// ErrUnavailable marks a failure of the network or the server, which may pass.
	ErrUnavailable = errors.New("the server did not answer in full")
)

// Bucket is a client for one bucket. Its errors hold no key.
type Bucket struct {
	settings Settings
	client   *s3.Client
}

// connections is shared by all buckets. With a pool of its own, each poll of a trigger would leave a connection open.
var connections = sync.OnceValue(func() aws.HTTPClient { return awshttp.NewBuildableClient().Freeze() })

// Open returns the bucket that an s3:// address names. It touches no network.
func Open(configured []Settings, address string) (*Bucket, error) {
	name, _, _ := strings.Cut(strings.TrimPrefix(address, Scheme), "/")
	for _, s := range configured {
		if s.Bucket != name {
			continue
		}
		// s3.New reads neither the environment nor a metadata server, so only the keys of bot.yaml are ever used.
		options := s3.Options{Region: s.Region, HTTPClient: connections(), Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: s.AccessKey, SecretAccessKey: s.SecretKey}, nil
		})}
		if s.Endpoint != "" {
			options.BaseEndpoint, options.UsePathStyle = &s.Endpoint, true
		}
		return &Bucket{s, s3.New(options)}, nil
	}
	return nil, fmt.Errorf(`No entry under "storage" in bot.yaml has the bucket %q.`, name)
}

func (b *Bucket) root() string { return Scheme + b.settings.Bucket + "/" }

// List returns every object that matches a glob such as s3://BUCKET/landing/**/*.csv, or none beside an error.
func (b *Bucket) List(ctx context.Context, glob string) ([]Object, error) {
	return b.ListAtMost(ctx, glob, math.MaxInt)
}

// ListAtMost is List, but gives up as soon as it has found more than most.
func (b *Bucket) ListAtMost(ctx context.Context, glob string, most int) (objects []Object, err error) {
	prefix, matches, err := compileGlob(strings.TrimPrefix(glob, b.root()))
	if err != nil {
		return nil, err
	}
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.settings.Bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.explain(err)
		}
		for _, found := range page.Contents {
			if key := aws.ToString(found.Key); matches(key) {
				objects = append(objects, Object{b.root() + key, aws.ToInt64(found.Size), aws.ToTime(found.LastModified), aws.ToString(found.ETag)})
			}
		}
		if len(objects) > most {
			return nil, tooMany(most)
		}
	}
	return objects, nil
}

func tooMany(most int) error {
	return fmt.Errorf("more than the limit of %d files match. Move those that are loaded elsewhere.", most)
}

// Download writes exactly the version that was listed, or fails.
func (b *Bucket) Download(ctx context.Context, object Object, to io.Writer) error {
	key := strings.TrimPrefix(object.URL, b.root())
	reply, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.settings.Bucket, Key: &key, IfMatch: &object.ETag})
	if statusOf(err) == http.StatusForbidden {
		return ErrForbidden
	}
	if err != nil {
		return b.explain(err)
	}
	defer reply.Body.Close()
	size, err := io.Copy(to, reply.Body)
	if _, isOurDisk := errors.AsType[*fs.PathError](err); isOurDisk {
		return err
	}
	if err != nil {
		return b.explain(err)
	}
	if size != object.Size {
		return ErrReplaced
	}
	return nil
}

func statusOf(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return reply.HTTPStatusCode()
	}
	return 0
}

func (b *Bucket) explain(err error) error {
	s, status, code := b.settings, statusOf(err), ""
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	switch {
	case code == "NoSuchKey" || status == http.StatusPreconditionFailed:
		return ErrReplaced
	case code == "NoSuchBucket":
		return fmt.Errorf(`storage.%s: the bucket %q does not exist. Check "bucket" and "endpoint".`, s.Name, s.Bucket)
	case code == "AuthorizationHeaderMalformed" || status == http.StatusMovedPermanently:
		return fmt.Errorf(`storage.%s: the bucket %q is not in the region %s. Check "region".`, s.Name, s.Bucket, s.Region)
	case status == http.StatusForbidden || status == http.StatusUnauthorized:
		return fmt.Errorf(`storage.%s: access to the bucket %q was refused (%s). Check "access_key" and "secret_key", and that they may list it.`,
			s.Name, s.Bucket, code)
	case status >= 300 && status < 500 && status != http.StatusTooManyRequests:
		return fmt.Errorf(`storage.%s: the server refused the request (%d %s).`, s.Name, status, code)
	}
	for errors.Unwrap(err) != nil { // the outer errors quote the whole request
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("storage.%s: %w at %s (%w).", s.Name, ErrUnavailable, cmp.Or(s.Endpoint, "AWS"), err)
}
