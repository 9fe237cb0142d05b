// Package servertest tests package rowstorenats against embedded NATS servers. It
// is a module of its own, and never released, so that users of rowstorenats choose
// their own version of the server.
package servertest
