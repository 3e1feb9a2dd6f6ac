package cli

import "github.com/go-logr/logr"

// capVerbosity returns a logger that drops all above a level, whatever the log flags say.
func capVerbosity(logger logr.Logger, most int) logr.Logger {
	return logger.WithSink(cappedSink{logger.GetSink(), most})
}

type cappedSink struct {
	logr.LogSink
	most int
}

func (s cappedSink) Enabled(level int) bool {
	return level <= s.most && s.LogSink.Enabled(level)
}

func (s cappedSink) WithName(name string) logr.LogSink {
	return cappedSink{s.LogSink.WithName(name), s.most}
}

func (s cappedSink) WithValues(keysAndValues ...any) logr.LogSink {
	return cappedSink{s.LogSink.WithValues(keysAndValues...), s.most}
}
