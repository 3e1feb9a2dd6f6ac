package harness

import (
	"context"
	"io"
	"net"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Relay is another address for a control plane. To Argo CD each address is a cluster of its own.
type Relay struct {
	// Server is the control plane's URL by way of the relay.
	Server string
	// Close ends the relay and every connection through it.
	Close func()
}

// NewRelay gives a control plane one more address on loopback.
func NewRelay(plane *testenv.ControlPlane) (*Relay, error) {
	return newRelay("127.0.0.1:0", plane)
}

func newRelay(address string, plane *testenv.ControlPlane) (*Relay, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(ctx, client, addressOf(plane).Host)
		}
	}()
	return &Relay{Server: "https://" + listener.Addr().String(), Close: func() {
		listener.Close()
		cancel()
	}}, nil
}

func relay(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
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
