//! Stands between the controller and a real server, to count calls, to stop after a write, or to give
//! replies that the real one cannot be made to give.

use std::sync::Arc;

use anyhow::Result;
use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{Request, State},
    http::{Method, StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::json;
use tokio::net::TcpListener;
use weir_lab::fuse::Fuse;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Mode {
    #[default]
    Pass,
    Hang,
    /// Holds each call until the mode changes.
    Delay,
    /// Holds the body of each answer until the mode changes, also that of a watch which is open already.
    Lag,
    /// Holds each call for this long.
    Slow(std::time::Duration),
    Fail,
    TooManyRequests,
    LoginPage,
    Redirect,
    Flood,
    /// Passes each call on, and never gives the answer.
    Swallow,
    /// Breaks the connection of one call, and then passes the rest.
    ResetOnce,
    /// Decodes `%2F` and merges slashes, as nginx does when `proxy_pass` has a path.
    DecodeSlashes,
    /// Adds 70,000 queues of others to a list.
    Crowd,
    /// Answers an access review with yes.
    Allow,
}

#[derive(Clone)]
pub(crate) struct Proxy {
    pub url: String,
    upstream: String,
    http: reqwest::Client,
    seen: Arc<Mutex<Seen>>,
    fuse: Option<Fuse>,
}

#[derive(Default)]
struct Seen {
    mode: Mode,
    /// The mode is for the calls that hold these words. The others pass.
    only: &'static str,
    /// Each as `METHOD path`.
    calls: Vec<String>,
    at_once: usize,
    max_at_once: usize,
    connections: usize,
    token: Option<String>,
}

impl Seen {
    fn mode_for(&self, call: &str) -> Mode {
        if call.contains(self.only) { self.mode } else { Mode::Pass }
    }
}

fn describe(request: &Request) -> String {
    format!("{} {}", request.method(), request.uri())
}

impl Proxy {
    /// `authority` is the PEM certificate that an https upstream is trusted by.
    pub(crate) async fn to(upstream: &str, authority: &[u8], fuse: Option<Fuse>) -> Result<Self> {
        use axum::serve::ListenerExt;
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let http = reqwest::Client::builder()
            .no_proxy()
            // The broker closes an idle connection after about 5 s, and a request sent just then is lost.
            .pool_idle_timeout(std::time::Duration::from_secs(1))
            .tls_certs_only(reqwest::Certificate::from_pem_bundle(authority)?)
            .build()?;
        let proxy = Self {
            url: format!("http://{}", listener.local_addr()?),
            upstream: upstream.to_owned(),
            http,
            seen: Arc::default(),
            fuse,
        };
        let seen = proxy.seen.clone();
        let listener = listener.tap_io(move |_| seen.lock().connections += 1);
        tokio::spawn(
            axum::serve(listener, Router::new().fallback(answer).with_state(proxy.clone())).into_future(),
        );
        Ok(proxy)
    }

    pub(crate) fn set(&self, mode: Mode) {
        self.set_for("", mode);
    }

    pub(crate) fn set_for(&self, words: &'static str, mode: Mode) {
        let mut seen = self.seen.lock();
        (seen.mode, seen.only) = (mode, words);
    }

    /// Adds this token to each call, as `kubectl proxy` does.
    pub(crate) fn log_in_with(&self, token: &str) {
        self.seen.lock().token = Some(token.to_owned());
    }

    pub(crate) fn calls(&self) -> Vec<String> {
        self.seen.lock().calls.clone()
    }

    pub(crate) fn count(&self, words: &str) -> usize {
        self.calls().iter().filter(|call| call.contains(words)).count()
    }

    pub(crate) fn max_at_once(&self) -> usize {
        self.seen.lock().max_at_once
    }

    pub(crate) fn connections(&self) -> usize {
        self.seen.lock().connections
    }

    async fn forward(&self, request: Request) -> Result<Response> {
        let call = describe(&request);
        let (mut head, body) = request.into_parts();
        head.headers.remove(header::HOST);
        if let Some(token) = &self.seen.lock().token {
            head.headers.insert(header::AUTHORIZATION, format!("Bearer {token}").parse()?);
        }
        let request =
            self.http.request(head.method, format!("{}{}", self.upstream, head.uri)).headers(head.headers);
        let request = request.body(axum::body::to_bytes(body, usize::MAX).await?);
        {
            let mut seen = self.seen.lock();
            seen.at_once += 1;
            seen.max_at_once = seen.max_at_once.max(seen.at_once);
        }
        let reply = request.send().await;
        self.seen.lock().at_once -= 1;
        let reply = reply?;
        let (status, proxy) = (reply.status(), self.clone());
        let chunks = reply.bytes_stream().then(move |chunk| {
            let (proxy, call) = (proxy.clone(), call.clone());
            async move {
                proxy.outlast(Mode::Lag, &call).await;
                chunk
            }
        });
        Ok((status, Body::from_stream(chunks)).into_response())
    }

    /// Returns once `call` is not under `mode`.
    async fn outlast(&self, mode: Mode, call: &str) {
        while self.seen.lock().mode_for(call) == mode {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    }
}

async fn answer(State(proxy): State<Proxy>, mut request: Request) -> Response {
    let call = describe(&request);
    let mode = {
        let mut seen = proxy.seen.lock();
        seen.calls.push(call.clone());
        let mode = seen.mode_for(&call);
        if mode == Mode::ResetOnce {
            seen.mode = Mode::Pass;
        }
        mode
    };
    if mode == Mode::DecodeSlashes {
        *request.uri_mut() =
            request.uri().to_string().replace("/%2F", "").replace("%2F", "/").parse().unwrap();
    }
    // These writes change nothing that a program resumes from.
    let is_aside =
        ["/events", "dryRun", "/weir-system/", "accessreviews"].iter().any(|words| call.contains(words));
    if let Some(fuse) = proxy.fuse.as_ref().filter(|_| request.method() != Method::GET && !is_aside) {
        if fuse.claim() {
            let response = proxy.forward(request).await.unwrap();
            // A refused write changed nothing.
            if response.status() == StatusCode::BAD_REQUEST {
                fuse.reset();
                return response;
            }
            fuse.blow();
        }
        return std::future::pending().await;
    }
    if mode == Mode::Delay {
        proxy.outlast(mode, &call).await;
    }
    if let Mode::Slow(delay) = mode {
        tokio::time::sleep(delay).await;
    }
    match mode {
        Mode::TooManyRequests => {
            (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "1")]).into_response()
        }
        Mode::Pass | Mode::Delay | Mode::Lag | Mode::Slow(_) | Mode::DecodeSlashes => {
            proxy.forward(request).await.unwrap_or_else(|_| StatusCode::BAD_GATEWAY.into_response())
        }
        Mode::Swallow => {
            drop(proxy.forward(request).await);
            std::future::pending().await
        }
        Mode::ResetOnce => Body::from_stream(stream::iter([Err::<Bytes, _>("reset")])).into_response(),
        Mode::Crowd => crowded(proxy.forward(request).await.unwrap()).await,
        Mode::Allow => Json(json!({"metadata": {}, "spec": {}, "status": {"allowed": true}})).into_response(),
        Mode::Hang => std::future::pending().await,
        Mode::Fail => (StatusCode::INTERNAL_SERVER_ERROR, "PRIVATE stack trace").into_response(),
        Mode::LoginPage => Html("<h1>PRIVATE: please log in</h1>").into_response(),
        Mode::Redirect => Redirect::temporary("/PRIVATE").into_response(),
        Mode::Flood => "PRIVATE ".repeat(3 << 20).into_response(),
    }
}

async fn crowded(list: Response) -> Response {
    let list = axum::body::to_bytes(list.into_body(), usize::MAX).await.unwrap();
    let queue = |number| {
        let policy =
            r#""policy":"all","operator_policy":null,"effective_policy_definition":{"max-length":1000}"#;
        format!(
            r#"{{"name":"reply-{number:036}","type":"classic","state":"running","arguments":{{"x-expires":1}},{policy}}}"#
        )
    };
    let others = Vec::from_iter((0..70_000).map(queue)).join(",");
    let comma = if list.len() > 2 { "," } else { "" };
    format!("[{others}{comma}{}", String::from_utf8_lossy(&list[1..])).into_response()
}
