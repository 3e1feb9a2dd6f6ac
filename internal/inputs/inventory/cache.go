package inventory

import (
	"sync"

	"k8s.io/utils/lru"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// layerCache spares each cluster the parsing of the files that all share. It goes by content, so it is never out of date.
var layerCache = newCache(48 << 20)

// cache holds the trees of the texts that were last used, up to some bytes of memory. Nothing may change them.
type cache struct {
	mutex sync.Mutex
	trees *lru.Cache
	// size and free are in bytes.
	size, free int
}

type parseOnce = func() (*yamlfile.Node, error)

func newCache(bytes int) *cache {
	c := &cache{size: bytes, free: bytes}
	c.trees = lru.NewWithEvictionFunc(0, func(text lru.Key, _ any) { c.free += yamlfile.Memory(text.(string)) })
	return c
}

// parser returns a text's one parser. The parsing is outside the lock, so a large file delays only the clusters that use it.
func (c *cache) parser(text string) parseOnce {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if cached, found := c.trees.Get(text); found {
		return cached.(parseOnce)
	}
	parser := sync.OnceValues(func() (*yamlfile.Node, error) { return parse(text) })
	memory := yamlfile.Memory(text)
	if memory > c.size {
		return parser // It is past the limits, and is refused unparsed.
	}
	c.trees.Add(text, parser)
	c.free -= memory
	for c.free < 0 {
		c.trees.RemoveOldest()
	}
	return parser
}
