// Package inspect shows the inside of a running [rowstore.Store] in a browser:
// its entities, values at any time, plots, rows and a live tail. It needs none
// of the Go types that were written to the store.
//
//	ins, err := inspect.New(store)
//	if err != nil {
//		return err
//	}
//	defer ins.Close()
//	listener, err := net.Listen("tcp", "127.0.0.1:8080")
//	if err != nil {
//		return err
//	}
//	return ins.Serve(ctx, listener)
//
// [Inspector.AddGraph] adds a graph's live tables to the page.
//
// The page reads JSON from the routes under api/, and so may other programs:
// later releases keep them. The repository's inspect/README.md describes each.
//
// # Traps
//
//   - An [Inspector] has no authentication: whoever reaches it can read every
//     row. Serve it on loopback, or mount it behind your own.
//   - It keeps two views, which every write pays to update, and whose memory is
//     outside the store's cap.
//   - [http.Server.Shutdown] waits for live tails, so call [Inspector.Close] first.
package inspect
