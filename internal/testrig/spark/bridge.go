package main

import (
	"bufio"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"

	"medallion-bot/internal/engine/databricks/wire"
)

// bridge turns the driver's Thrift over HTTP into Spark's Thrift over a socket. It never touches SQL.
type bridge struct {
	spark string
	idle  chan net.Conn // never closed, since Spark ends a session with the socket that opened it
}

func newBridge(spark string) *bridge { return &bridge{spark, make(chan net.Conn, 1024)} }

func (b *bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call, err := wire.Read(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if call.Method == "OpenSession" {
		const clientProtocol, columnarRows = 1, 9
		request := call.Body.At(1).Fields()
		request[clientProtocol] = wire.Int32(columnarRows)
		call.Body = wire.Struct(wire.Fields{1: wire.Struct(request)})
	}
	reply, err := b.ask(call)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	if reply.Type == thrift.REPLY {
		reply.Body = wire.Struct(wire.Fields{0: wire.Struct(likeDatabricks(call.Method, reply.Body.At(0).Fields()))})
	}
	_, _ = w.Write(reply.Bytes())
}

func (b *bridge) ask(call wire.Message) (reply wire.Message, err error) {
	var conn net.Conn
	select {
	case conn = <-b.idle:
	default:
		if conn, err = net.Dial("tcp", b.spark); err != nil {
			return reply, err
		}
	}
	if _, err = conn.Write(call.Bytes()); err == nil {
		reply, err = wire.Read(bufio.NewReader(conn))
	}
	if err != nil {
		conn.Close()
		return reply, err
	}
	b.idle <- conn
	return reply, nil
}

// javaPrefix is what Spark puts before the "[KIND] text" that Databricks shows.
var javaPrefix = regexp.MustCompile(`^\S+HiveSQLException: Error running query: \[\S+\] \S+: `)

func likeDatabricks(method string, response wire.Fields) wire.Fields {
	const errorMessage, displayMessage, hasMoreRows, rows = 5, 1281, 2, 3
	switch method {
	case "GetOperationStatus":
		message, _, _ := strings.Cut(response[errorMessage].Text(), "\n\tat ")
		response[displayMessage] = wire.String(javaPrefix.ReplaceAllString(message, ""))
	case "FetchResults":
		// Spark always says there are no more, and leaves its client to ask until a page is empty.
		// A full page is never this small.
		if len(response[rows].Encoded()) > 10_000 {
			response[hasMoreRows] = wire.Raw(thrift.BOOL, []byte{1})
		}
	}
	return response
}
