package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/sqltext"
)

const maxFaultsShown = 10

// configureLibraries sets what gin and huma keep in globals.
var configureLibraries = sync.OnceFunc(func() {
	gin.SetMode(gin.ReleaseMode)
	huma.NewError = validationProblem
	huma.DefaultArrayNullable = false
})

// newTypedAPI checks requests against Go types, and describes them in OpenAPI.
func newTypedAPI(router *gin.Engine, group *gin.RouterGroup, version string) huma.API {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[sqltext.Value](), reflect.TypeFor[valueSchema]())
	format := huma.Format{Marshal: encodeJSON, Unmarshal: decodeJSON}
	return humagin.NewWithGroup(router, group, huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info:     &huma.Info{Title: "Medallion Bot", Version: version},
			Security: []map[string][]string{{"token": {}}},
			Components: &huma.Components{
				Schemas:         schemas,
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats: map[string]huma.Format{"application/json": format, "json": format},
	})
}

// route is "METHOD /path" with its name and purpose.
type route struct {
	pattern, id, summary string
	status               int    // 200 when unset
	produces             string // a media type, when the body is not JSON
}

// add registers a route that answers with a JSON body alone.
func add[In, Body any](api huma.API, r route, handler func(context.Context, *In) (Body, error)) {
	addOutput(api, r, func(ctx context.Context, in *In) (*struct{ Body Body }, error) {
		body, err := handler(ctx, in)
		return &struct{ Body Body }{body}, err
	})
}

// addOutput registers a route whose answer has headers too, or is a stream. It gives any error of the handler its status.
func addOutput[In, Out any](api huma.API, r route, handler func(context.Context, *In) (*Out, error)) {
	method, path, _ := strings.Cut(r.pattern, " ")
	operation := huma.Operation{
		OperationID: r.id, Method: method, Path: path, Summary: r.summary, DefaultStatus: r.status,
		MaxBodyBytes: maxBodyBytes, BodyReadTimeout: readTimeout,
		RejectUnknownQueryParameters: true, // an ignored ?dry_run=true would start a run
	}
	if r.produces != "" {
		operation.Responses = map[string]*huma.Response{"200": textResponse(r.produces)}
	}
	huma.Register(api, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, httpkit.ProblemOf(err)
		}
		return out, nil
	})
}

func textResponse(mediaType string) *huma.Response {
	return &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{mediaType: {Schema: &huma.Schema{Type: huma.TypeString}}}}
}

// describeUntypedRoutes adds the routes that gin serves without huma.
func describeUntypedRoutes(document *huma.OpenAPI) {
	content := func(mediaType string, body reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: document.Components.Schemas.Schema(body, true, "")}}
	}
	problem := &huma.Response{Description: "Error", Content: content("application/problem+json", reflect.TypeFor[httpkit.Problem]())}
	receipt := content("application/json", reflect.TypeFor[receipt]())
	health := content("application/json", reflect.TypeFor[health]())
	noToken := []map[string][]string{{}}
	document.AddOperation(&huma.Operation{
		OperationID: "deliver-webhook", Method: http.MethodPost, Path: "/hooks/{job}", Security: noToken,
		Summary:     "Start a job from a webhook",
		Description: "Signed as Standard Webhooks or GitHub do, or with the trigger's secret as a bearer token.",
		Parameters:  []*huma.Param{{Name: "job", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}},
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{}}}},
		Responses: map[string]*huma.Response{
			"202": {Description: "The run", Content: receipt}, "200": {Description: "A ping, or filtered out", Content: receipt}, "default": problem,
		},
	})
	document.AddOperation(&huma.Operation{
		OperationID: "get-health", Method: http.MethodGet, Path: "/healthz", Security: noToken, Summary: "The store and the Slack link",
		Responses: map[string]*huma.Response{"200": {Description: "Work can be recorded", Content: health}, "503": {Description: "It cannot", Content: health}},
	})
	document.AddOperation(&huma.Operation{
		OperationID: "get-metrics", Method: http.MethodGet, Path: "/metrics", Summary: "Prometheus metrics",
		Responses: map[string]*huma.Response{"200": textResponse("text/plain"), "default": problem},
	})
}

type valueSchema struct{}

func (valueSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Description: "Numbers keep every digit. Dates and timestamps are text.",
		AnyOf:       []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean}, {Type: "null"}},
	}
}

func encodeJSON(w io.Writer, value any) error {
	err := huma.DefaultJSONFormat.Marshal(w, value)
	if _, clientGone := errors.AsType[net.Error](err); clientGone {
		return nil // huma would panic
	}
	return err
}

// decodeJSON never takes a number through a float, in huma's validation pass either.
func decodeJSON(data []byte, into any) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return errors.New("the text is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return errors.New("there is more after the first value")
	}
	return nil
}

// validationProblem turns huma's findings into a Problem that names the fields and repeats none of the body.
func validationProblem(status int, message string, causes ...error) huma.StatusError {
	if status == http.StatusRequestEntityTooLarge {
		return tooLarge()
	}
	var fields, findings []string
	for _, cause := range causes[:min(len(causes), maxFaultsShown)] {
		detail, ok := errors.AsType[*huma.ErrorDetail](cause)
		if !ok {
			continue
		}
		_, field, _ := strings.Cut(detail.Location, ".")
		if rest, missing := strings.CutPrefix(detail.Message, "expected required property "); missing {
			field, _, _ = strings.Cut(rest, " ")
		}
		fields, findings = append(fields, field), append(findings, detail.Location+": "+detail.Message)
	}
	switch {
	case len(findings) == 0:
		return httpkit.NewProblem(status, "The request cannot be read: "+message+".")
	case status == http.StatusBadRequest:
		return httpkit.NewProblem(status, "The request is not JSON. In "+findings[len(findings)-1]+".")
	}
	return httpkit.ProblemOf(fault.New(fault.Invalid, "The request is not valid. In %s.", strings.Join(findings, "; in ")).At(fields[0]))
}
