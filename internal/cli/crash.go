package cli

import (
	"fmt"
	"runtime/debug"
)

// abortOnCrash makes Go's fatal errors end the process by SIGABRT. They would otherwise exit with 2,
// which plan, import and status give for a result.
func abortOnCrash() {
	forbidCoreFile()
	debug.SetTraceback("crash")
}

// withoutPanic makes a panic an ordinary error.
func withoutPanic(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("fleetcluster has a bug; please report it with this:\npanic: %v\n%s", cause, debug.Stack())
		}
	}()
	return run()
}
