// Package wire reads and writes just enough of Thrift's binary protocol to look inside the driver's
// calls. The driver keeps its own types internal.
package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// Value is a Thrift value, still encoded. The zero Value is one that is absent.
type Value struct {
	kind thrift.TType
	raw  []byte
}

// Fields is a struct's values by field number.
type Fields map[int16]Value

// Message is a call, whose request is field 1 of Body, or a reply, whose response is field 0.
type Message struct {
	Method   string
	Type     thrift.TMessageType
	Sequence int32
	Body     Value
}

// Read reads one message, and no more, from r.
func Read(r io.Reader) (m Message, err error) {
	var seen bytes.Buffer
	protocol := thrift.NewTBinaryProtocolConf(&thrift.StreamTransport{Reader: io.TeeReader(r, &seen)}, nil)
	if m.Method, m.Type, m.Sequence, err = protocol.ReadMessageBegin(context.Background()); err != nil {
		return m, err
	}
	start := seen.Len()
	err = protocol.Skip(context.Background(), thrift.STRUCT)
	m.Body = Value{thrift.STRUCT, seen.Bytes()[start:]}
	return m, err
}

// Bytes encodes the message.
func (m Message) Bytes() []byte {
	return bytes.Join([][]byte{{0x80, 1, 0, byte(m.Type)}, String(m.Method).raw, Int32(m.Sequence).raw, m.Body.raw}, nil)
}

// Fields returns the fields of a struct, and none of any other value.
func (v Value) Fields() Fields {
	fields := Fields{}
	rest := bytes.NewReader(v.raw)
	protocol := thrift.NewTBinaryProtocolConf(&thrift.StreamTransport{Reader: rest}, nil)
	for v.kind == thrift.STRUCT {
		_, kind, id, err := protocol.ReadFieldBegin(context.Background())
		start := len(v.raw) - rest.Len()
		if err != nil || kind == thrift.STOP || protocol.Skip(context.Background(), kind) != nil {
			break
		}
		fields[id] = Value{kind, v.raw[start : len(v.raw)-rest.Len()]}
	}
	return fields
}

// At follows field numbers down through nested structs.
func (v Value) At(path ...int16) Value {
	for _, id := range path {
		v = v.Fields()[id]
	}
	return v
}

// Equal reports whether two values are the same.
func (v Value) Equal(other Value) bool { return v.kind == other.kind && bytes.Equal(v.raw, other.raw) }

// Encoded returns the value's bytes.
func (v Value) Encoded() []byte { return v.raw }

// Text returns a string's text, and "" for any other value.
func (v Value) Text() string {
	if v.kind != thrift.STRING {
		return ""
	}
	return string(v.raw[4:])
}

// Raw returns a value that is already encoded.
func Raw(kind thrift.TType, encoded []byte) Value { return Value{kind, encoded} }

// Int32 encodes an i32 or an enum.
func Int32(n int32) Value { return Value{thrift.I32, binary.BigEndian.AppendUint32(nil, uint32(n))} }

// String encodes text or binary.
func String(s string) Value { return Value{thrift.STRING, append(Int32(int32(len(s))).raw, s...)} }

// Struct encodes a struct.
func Struct(fields Fields) Value {
	var raw []byte
	for id, value := range fields {
		raw = append(binary.BigEndian.AppendUint16(append(raw, byte(value.kind)), uint16(id)), value.raw...)
	}
	return Value{thrift.STRUCT, append(raw, thrift.STOP)}
}
