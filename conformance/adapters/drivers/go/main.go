// One program is both the stand-in server and the driver.
package main

import (
	"log"
	"os"
)

func main() {
	switch {
	case len(os.Args) == 3 && os.Args[1] == "server":
		serve(os.Args[2])
	case len(os.Args) == 2 && os.Args[1] == "driver":
		drive()
	default:
		log.Fatal("usage: game server PORT, or game driver")
	}
}
