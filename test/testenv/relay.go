package testenv

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
)

// Relay is one more address of an API server. To Argo CD each address is a cluster of its own.
type Relay struct {
	// Server is the API server's URL by way of the relay.
	Server string
	// Down makes the relay reset each new connection. It keeps its port, so that nothing else can answer there.
	Down atomic.Bool
	// Connections counts those accepted so far.
	Connections atomic.Int64

	listener net.Listener
	upstream string
	hangUp   context.CancelFunc
}

// NewRelay gives the API server one more address, on a free port of loopback.
func (c *ControlPlane) NewRelay() (*Relay, error) { return c.NewRelayAt("127.0.0.1:0") }

// NewRelayAt is NewRelay for an address of the caller's choice.
func (c *ControlPlane) NewRelayAt(address string) (*Relay, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(context.Background())
	relay := &Relay{
		Server:   "https://" + listener.Addr().String(),
		listener: listener,
		upstream: strings.TrimPrefix(c.Server, "https://"),
		hangUp:   hangUp,
	}
	go relay.accept(ctx)
	return relay, nil
}

// Close ends the relay and every connection through it.
func (r *Relay) Close() {
	r.listener.Close()
	r.hangUp()
}

func (r *Relay) accept(ctx context.Context) {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		r.Connections.Add(1)
		go r.serve(ctx, client.(*net.TCPConn))
	}
}

func (r *Relay) serve(ctx context.Context, client *net.TCPConn) {
	defer client.Close()
	if r.Down.Load() {
		_ = client.SetLinger(0) // Closing then sends a reset.
		return
	}
	server, err := net.Dial("tcp", r.upstream)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, hangUp := context.WithCancel(ctx)
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // Either side may hang up.
		hangUp()
	}
	go pipe(server, client)
	go pipe(client, server)
	<-ctx.Done()
}
