package environ

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"
)

// processEnv keeps those who read the process's variables apart from whoever has lent it some.
var processEnv sync.RWMutex

// Lend calls a library that reads its settings from the process's own environment, as the clouds' SDKs and the
// database driver do, with the added variables set there meanwhile. Every such call must come through here, and none may nest.
// That includes one that starts a credential program, which would otherwise lack its root's variables, or get another root's.
func Lend[Result any](l Local, call func() (Result, error)) (Result, error) {
	if len(l.Added) == 0 {
		processEnv.RLock()
		defer processEnv.RUnlock()
		return call()
	}
	processEnv.Lock()
	defer processEnv.Unlock()
	// net/http reads its proxies once for the whole process, and must not take them from one root.
	_, _ = http.ProxyFromEnvironment(&http.Request{URL: &url.URL{}})
	for name, value := range l.Added {
		old, wasSet := os.LookupEnv(name)
		if err := os.Setenv(name, value); err != nil {
			return *new(Result), fmt.Errorf("cannot set the variable %q: %w", name, err)
		}
		defer func() {
			if _ = os.Unsetenv(name); wasSet { // neither fails with a name that has just been set
				_ = os.Setenv(name, old)
			}
		}()
	}
	return call()
}
