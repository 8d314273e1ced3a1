// Package host is the machine that ackcheck runs on: its files, its processes,
// and which build of ackcheck this is.
package host
