package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

var workMilliseconds, _ = strconv.Atoi(os.Getenv("WORK_MILLISECONDS"))

// handle is where your work goes. It must be safe to repeat. After an error, it gets the same message again.
func handle(partition string, offset int64, body []byte) error {
	time.Sleep(time.Duration(workMilliseconds) * time.Millisecond)
	if poison, isSet := os.LookupEnv("FAIL_ON"); isSet && poison == string(body) {
		return fmt.Errorf("cannot handle %s", body)
	}
	fmt.Printf("consumed %s %d %s\n", partition, offset, body)
	return nil
}
