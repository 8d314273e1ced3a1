package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/cluster/remote/internal/hooks"
	"github.com/ackcheck/ackcheck/internal/broker/admin"
	"github.com/ackcheck/ackcheck/internal/broker/client"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	operatorID = "ackcheck-operator"
	// answerTime is what a healthy broker gets for one request.
	answerTime = 10 * time.Second
	// patience is what a broker may need to start again and catch up.
	patience = 2 * time.Minute
)

// site is a cluster as it has described itself.
type site struct {
	// Cluster has no Settings: each run makes a copy with its own.
	client.Cluster
	clusterID string
	brokers   []hooks.Broker
	direct    *client.Direct

	release scenario.Release
	// config is what a topic with no settings of its own would run under.
	config        scenario.Config
	racks         []scenario.Rack
	elr, combined bool
	warnings      []string
}

// discover learns the brokers from whichever bootstrap server answers first.
func discover(ctx context.Context, bootstrap []string, access client.Access) (*site, error) {
	seeds, err := access.NewDirect(operatorID, bootstrap, answerTime)
	if err != nil {
		return nil, err
	}
	defer seeds.Close()
	type answer struct {
		metadata *kmsg.MetadataResponse
		err      error
	}
	answers := make(chan answer, len(bootstrap))
	for i, address := range bootstrap {
		go func() {
			metadata, err := ping(ctx, seeds, i, answerTime)
			answers <- answer{metadata, explain(address, access, err)}
		}()
	}
	for range bootstrap {
		a := <-answers
		if a.err == nil {
			return newSite(a.metadata, access)
		}
		err = errors.Join(err, a.err)
	}
	return nil, err
}

func newSite(metadata *kmsg.MetadataResponse, access client.Access) (s *site, err error) {
	if n := len(metadata.Brokers); n < 1 || n > scenario.MaxBrokers {
		return nil, fmt.Errorf("the cluster has %d brokers, and ackcheck takes from 1 to %d", n, scenario.MaxBrokers)
	}
	s = &site{Cluster: client.Cluster{Access: access}, clusterID: text(metadata.ClusterID)}
	slices.SortFunc(metadata.Brokers, func(a, b kmsg.MetadataResponseBroker) int { return cmp.Compare(a.NodeID, b.NodeID) })
	for _, b := range metadata.Brokers {
		s.brokers = append(s.brokers, hooks.Broker{ID: b.NodeID, Host: b.Host, Port: b.Port, Rack: text(b.Rack)})
		s.IDs, s.Brokers = append(s.IDs, b.NodeID), append(s.Brokers, net.JoinHostPort(b.Host, fmt.Sprint(b.Port)))
	}
	s.direct, err = s.connect()
	return s, err
}

// connect returns connections of their own, on which no other request can be in the way.
func (s *site) connect() (*client.Direct, error) {
	return s.Access.NewDirect(operatorID, s.Brokers, answerTime)
}

func text(p *string) string {
	if p == nil {
		return ""
	}
	return *p
}

// ask sends one request to the node at a place in the client's list.
func ask[R kmsg.Response](ctx context.Context, d *client.Direct, node int, timeout time.Duration, request kmsg.Request) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return client.Ask[R](ctx, d, node, request)
}

// askAfresh is ask for what is safe to repeat. A connection from before a broker's restart fails once.
func askAfresh[R kmsg.Response](ctx context.Context, d *client.Direct, node int, timeout time.Duration, request kmsg.Request) (R, error) {
	response, err := ask[R](ctx, d, node, timeout, request)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return ask[R](ctx, d, node, timeout, request)
	}
	return response, err
}

// askAny tries the brokers in turn, until one answers.
func askAny[R kmsg.Response](ctx context.Context, s *site, request kmsg.Request) (response R, err error) {
	for i := range s.Brokers {
		if response, err = askAfresh[R](ctx, s.direct, i, answerTime, request); err == nil || ctx.Err() != nil {
			return response, err
		}
	}
	return response, explain(s.Brokers[len(s.Brokers)-1], s.Access, err)
}

// ping asks a broker for the others, and for no topic.
func ping(ctx context.Context, d *client.Direct, node int, timeout time.Duration) (*kmsg.MetadataResponse, error) {
	return ask[*kmsg.MetadataResponse](ctx, d, node, timeout, admin.Metadata([]string{}))
}

// explain puts the likely cause in front of a failure to get an answer.
func explain(address string, access client.Access, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	network, onNetwork := errors.AsType[*net.OpError](err)
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)
	var cause string
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case untrusted:
		cause = "has a certificate that is not trusted (see ssl.truststore.location)"
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		cause = "refused the user name or the password"
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		cause = "does not take this sasl.mechanism"
	case onNetwork && network.Op == "remote error":
		cause = "refused the TLS handshake (see ssl.keystore.location)"
	case onNetwork && network.Op == "dial", errors.Is(err, context.DeadlineExceeded):
		cause = "cannot be reached, or does not answer"
	case hungUp && access.SASL != nil && !notTLS:
		cause = "hung up, so the password or security.protocol may be wrong"
	default:
		cause = "gave no proper answer, so security.protocol may be wrong"
	}
	return fmt.Errorf("the broker at %s %s: %w", address, cause, err)
}

func forbidden(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.ClusterAuthorizationFailed)
}

// needs names the permission that an error may be for the lack of.
func needs(permission string, err error) error {
	if forbidden(err) {
		return fmt.Errorf("the user lacks the permission %s: %w", permission, err)
	}
	return err
}
