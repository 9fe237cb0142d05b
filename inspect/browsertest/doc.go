// Package browsertest tests the inspector's page in Chromium. It is a module
// of its own so that users of rowstore do not depend on the browser driver.
package browsertest
