// Package wiretap reads Kafka's protocol as it passes, and keeps the account of what outside clients wrote.
package wiretap

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Request is a Kafka request with its header decoded.
type Request struct {
	Key         kmsg.Key
	Version     int16
	Correlation int32
	ClientID    string
	rest        []byte
}

// ParseRequest decodes the header of a frame, which begins with its length.
func ParseRequest(frame []byte) (Request, bool) {
	b := kbin.Reader{Src: frame}
	b.Int32()
	r := Request{Key: kmsg.Key(b.Int16()), Version: b.Int16(), Correlation: b.Int32()}
	if id := b.NullableString(); id != nil {
		r.ClientID = *id
	}
	r.rest = b.Src
	return r, b.Ok()
}

// Decode reads the body into a message of the request's kind, which shares the frame's memory.
func (r Request) Decode(into kmsg.Request) error {
	into.SetVersion(r.Version)
	b := kbin.Reader{Src: r.rest}
	if into.IsFlexible() {
		kmsg.SkipTags(&b)
	}
	if err := into.ReadFrom(b.Src); err != nil {
		return fmt.Errorf("decoding version %d of a %s request: %w", r.Version, r.Key.Name(), err)
	}
	return nil
}

// DecodeResponse reads a frame into a response whose version is set.
func DecodeResponse(frame []byte, into kmsg.Response) error {
	b := kbin.Reader{Src: frame}
	b.Span(8) // its length and its correlation id
	if into.IsFlexible() && into.Key() != kmsg.ApiVersions.Int16() {
		kmsg.SkipTags(&b)
	}
	return into.ReadFrom(b.Src)
}

// OversizeError is the length of a frame that was refused.
type OversizeError uint32

func (e OversizeError) Error() string {
	return fmt.Sprintf("a frame of %d bytes is past the limit", uint32(e))
}

// ReadFrame reads one frame with its length. Memory grows only as its bytes arrive.
func ReadFrame(r io.Reader, limit uint32) ([]byte, error) {
	const onTrust = 1 << 20
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > limit {
		return nil, OversizeError(size)
	}
	frame := make([]byte, 4+min(size, onTrust))
	copy(frame, length[:])
	if _, err := io.ReadFull(r, frame[4:]); err != nil || size <= onTrust {
		return frame, err
	}
	whole := bytes.NewBuffer(frame)
	_, err := io.CopyN(whole, r, int64(size-onTrust))
	return whole.Bytes(), err
}

// ErrorName gives the present name of an error code, or "" for none.
func ErrorName(code int16) string {
	switch code {
	case 0:
		return ""
	case kerr.NotLeaderForPartition.Code: // franz-go knows it by its old one.
		return "NOT_LEADER_OR_FOLLOWER"
	default:
		return kerr.TypedErrorForCode(code).Message
	}
}

// ErrorCode is the reverse of ErrorName.
func ErrorCode(name string) int16 {
	const codes = 128
	for code := range int16(codes) {
		if ErrorName(code) == name {
			return code
		}
	}
	return kerr.UnknownServerError.Code
}
