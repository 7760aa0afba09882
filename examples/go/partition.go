package main

import (
	"errors"
	"log"
	"sync"
	"time"

	"github.com/rabbitmq/rabbitmq-stream-go-client/pkg/stream"
)

// After a crash, the messages of this long are handled again.
const storeEvery = time.Second

// A partition knows how far it has been handled, and whether it is ours to handle.
type partition struct {
	broker *stream.Environment
	stream string

	mutex    sync.Mutex
	isActive bool
	next     int64 // the first offset that is not yet handled
}

// take returns only once the message is handled, or a later one's offset would be stored over it.
func (p *partition) take(offset int64, body []byte) {
	for !p.tryToHandle(offset, body) {
		time.Sleep(time.Second)
	}
}

func (p *partition) tryToHandle(offset int64, body []byte) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.isActive && offset >= p.next {
		if err := handle(p.stream, offset, body); err != nil {
			log.Printf("%s at offset %d: %v", p.stream, offset, err)
			return false
		}
		p.next = offset + 1
	}
	return offset < p.next
}

// setActive resumes after the stored offset, or else at the first message. Or it steps aside: it finishes the
// message in hand, and stores its offset for whoever comes next.
func (p *partition) setActive(isActive bool) stream.OffsetSpecification {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.store()
	if p.isActive = isActive; isActive {
		p.next = p.afterStored()
	}
	return stream.OffsetSpecification{}.Offset(p.next)
}

func (p *partition) keepStoring() {
	for range time.Tick(storeEvery) {
		p.mutex.Lock()
		p.store()
		p.mutex.Unlock()
	}
}

// stop keeps the mutex, so that nothing more is handled.
func (p *partition) stop() {
	p.mutex.Lock()
	p.store()
}

// store asks until the broker has the offset, as a store is not acknowledged.
func (p *partition) store() {
	for attempt := 0; p.isActive && p.afterStored() < p.next; attempt++ {
		if attempt == 100 {
			log.Fatalf("the broker does not store the offset of %s", p.stream)
		}
		time.Sleep(time.Duration(attempt) * time.Millisecond)
		check(p.broker.StoreOffset(consumerName, p.stream, p.next-1))
	}
}

func (p *partition) afterStored() int64 {
	stored, err := p.broker.QueryOffset(consumerName, p.stream)
	if errors.Is(err, stream.OffsetNotFoundError) {
		return 0
	}
	check(err)
	return stored + 1
}
