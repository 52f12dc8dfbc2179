// The JSON-lines loop of spec/stdio.md. It holds no netcode.

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime/debug"
)

const (
	readSize = 64 << 10
	maxLine  = 64 << 20
)

// A request is one line from the runner.
type request struct {
	ID   json.RawMessage
	Op   string
	Node int
	line []byte
}

// decode reads the request's other fields into the struct that fields points to.
func (r request) decode(fields any) error {
	return json.Unmarshal(r.line, fields)
}

// A handler returns the fields of the reply, apart from its id.
type handler func(request) (object, error)

// serve answers each request, until the input ends.
func serve(in io.Reader, out io.Writer, handle handler) error {
	replies := bufio.NewWriter(out)
	lines := bufio.NewScanner(flushingReader{in, replies})
	lines.Buffer(make([]byte, readSize), maxLine+len("\r\n"))
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if _, err := replies.Write(append(answer(line, handle), '\n')); err != nil {
			return err
		}
	}
	if err := replies.Flush(); err != nil {
		return err
	}
	return lines.Err()
}

// A flushingReader flushes the replies before each read, which may wait (stdio.reply.line).
type flushingReader struct {
	in      io.Reader
	replies *bufio.Writer
}

func (f flushingReader) Read(p []byte) (int, error) {
	if err := f.replies.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
}

func answer(line []byte, handle handler) []byte {
	req := request{line: line}
	if err := json.Unmarshal(line, &req); err != nil {
		return errorReply(req, err)
	}
	reply, err := call(handle, req)
	if err != nil {
		return errorReply(req, err)
	}
	return reply
}

// recoverAsError turns a panic into an error, so that it fails only this case (stdio.reply.alive).
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		fmt.Fprintf(os.Stderr, "%s", debug.Stack())
		*err = fmt.Errorf("panic: %v", cause)
	}
}

func call(handle handler, req request) (text []byte, err error) {
	defer recoverAsError(&err)
	fields, err := handle(req)
	if err != nil {
		return nil, err
	}
	reply := object{"id": req.ID}
	maps.Copy(reply, fields)
	return json.Marshal(reply)
}

func errorReply(req request, err error) []byte {
	// This cannot fail, since the id was read as JSON and the rest is text.
	text, _ := json.Marshal(object{"id": req.ID, "error": err.Error()})
	return text
}
