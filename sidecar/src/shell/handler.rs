//! The connections to the handler. They go to loopback alone, through no proxy, and follow no redirect.

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::{
    body::Incoming,
    client::conn::http1::{Builder, SendRequest},
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{net::TcpStream, time::timeout};
use tokio_util::task::AbortOnDropHandle;
use weir_shared::{consumer::Delivery, fault::root_cause};

use crate::outcome::{Absence, Failure, Outcome};

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
/// For an answer's headers. It also keeps an endless body from growing each connection's buffer.
const MAX_BUFFER_BYTES: usize = 64 << 10;

struct Connection {
    sender: SendRequest<Full<Bytes>>,
    /// It ends with the connection. Left alone, it would keep a request that has timed out for as long as the handler
    /// does not read it.
    _driver: AbortOnDropHandle<hyper::Result<()>>,
}

pub(super) struct Handler {
    address: SocketAddr,
    timeout: Duration,
    /// The last to be used is the first to be used again, as it is the least likely to have been closed.
    idle: Mutex<Vec<Connection>>,
}

impl Handler {
    pub(super) fn new(delivery: &Delivery) -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, delivery.port).into(),
            timeout: delivery.timeout,
            idle: Mutex::default(),
        }
    }

    pub(super) async fn is_listening(&self) -> bool {
        matches!(timeout(PROBE_TIMEOUT, self.dial()).await, Ok(Ok(_)))
    }

    pub(super) async fn post(&self, request: Request<Bytes>) -> Outcome {
        match timeout(self.timeout, self.exchange(request.map(Full::new))).await {
            Ok(Ok(outcome) | Err(outcome)) => outcome,
            Err(_) => Outcome::Failed(Failure::TimedOut(self.timeout)),
        }
    }

    /// A handler that stops gracefully waits for its connections to close.
    pub(super) fn close_idle(&self) {
        self.idle.lock().clear();
    }

    async fn exchange(&self, request: Request<Full<Bytes>>) -> Result<Outcome, Outcome> {
        let (connection, response) = self.send(request).await?;
        let (head, mut body) = response.into_parts();
        let outcome = Outcome::of_answer(head.status, &head.headers, SystemTime::now);
        // A handler may send its status before it does the work, so only a whole answer is a success.
        while let Some(piece) = body.frame().await {
            if let Err(error) = piece {
                return Err(if outcome == Outcome::Handled { broken(&error) } else { outcome });
            }
        }
        self.idle.lock().push(connection);
        Ok(outcome)
    }

    async fn send(
        &self,
        mut request: Request<Full<Bytes>>,
    ) -> Result<(Connection, Response<Incoming>), Outcome> {
        while let Some(mut connection) = self.take_idle() {
            if connection.sender.ready().await.is_err() {
                continue;
            }
            match connection.sender.try_send_request(request).await {
                Ok(response) => return Ok((connection, response)),
                // The request comes back if none of it was written.
                Err(mut failure) => {
                    request = failure.take_message().ok_or_else(|| broken(failure.error()))?
                }
            }
        }
        let mut connection = self.connect().await?;
        let response = connection.sender.send_request(request).await.map_err(|error| broken(&error))?;
        Ok((connection, response))
    }

    fn take_idle(&self) -> Option<Connection> {
        self.idle.lock().pop()
    }

    async fn connect(&self) -> Result<Connection, Outcome> {
        let socket =
            self.dial().await.map_err(|error| Outcome::Away(Absence::Refused(error.kind().to_string())))?;
        let mut builder = Builder::new();
        builder.title_case_headers(true).max_buf_size(MAX_BUFFER_BYTES);
        let (sender, driver) =
            builder.handshake(TokioIo::new(socket)).await.map_err(|error| broken(&error))?;
        Ok(Connection { sender, _driver: AbortOnDropHandle::new(tokio::spawn(driver)) })
    }

    async fn dial(&self) -> std::io::Result<TcpStream> {
        let socket = TcpStream::connect(self.address).await?;
        // While nothing listens on a port that the kernel also lends to clients, a socket can connect to itself. It would
        // pass for the handler, and keep the real one from its port.
        if socket.local_addr()? == self.address {
            socket.set_zero_linger()?;
            return Err(std::io::ErrorKind::ConnectionRefused.into());
        }
        socket.set_nodelay(true)?;
        Ok(socket)
    }
}

fn broken(error: &hyper::Error) -> Outcome {
    Outcome::Failed(Failure::Broken(root_cause(error)))
}

#[cfg(test)]
mod tests {
    use tokio::{io, net::TcpListener};

    use super::*;

    #[tokio::test]
    async fn a_request_that_times_out_is_not_sent_on_to_a_handler_that_wakes() {
        const BODY_BYTES: usize = 64 << 20;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, timeout) = (listener.local_addr().unwrap(), Duration::from_millis(200));
        let handler = Handler { address, timeout, idle: Mutex::default() };
        let outcome = handler.post(Request::post("/").body(vec![0; BODY_BYTES].into()).unwrap()).await;
        assert_eq!(outcome, Outcome::Failed(Failure::TimedOut(timeout)));
        let received = io::copy(&mut listener.accept().await.unwrap().0, &mut io::sink()).await.unwrap();
        assert!(received < BODY_BYTES as u64);
    }
}
