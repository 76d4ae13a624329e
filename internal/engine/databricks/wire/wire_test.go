package wire

import (
	"bytes"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add(Message{Method: "GetOperationStatus", Type: 2, Sequence: 7, Body: Struct(Fields{0: Struct(Fields{2: Int32(7), 5: String("text")})})}.Bytes())
	f.Add([]byte("<html>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		fields := message.Body.Fields()
		message.Body = Struct(fields)
		again, err := Read(bytes.NewReader(message.Bytes()))
		if err != nil || again.Method != message.Method || again.Sequence != message.Sequence {
			t.Fatalf("wrote %+v, and read %+v, %v", message, again, err)
		}
		for id, value := range fields {
			if got := again.Body.At(id); !got.Equal(value) || got.Text() != value.Text() {
				t.Errorf("field %d changed", id)
			}
		}
	})
}
