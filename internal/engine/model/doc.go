// Package model has only tests. They hold the engine to a plain model of the steps, which follows the manual and
// shares no code with the operators.
//
// Each seed draws an input, some appends and a list of steps. To try other seeds:
//
//	go test ./internal/engine/model -first=1000 -seeds=5000
package model
