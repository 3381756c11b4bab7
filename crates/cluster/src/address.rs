use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use tonic::transport::Endpoint;
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

/// Where a scheduler listens.
#[derive(Clone, Debug)]
pub struct Address {
    pub(crate) host: String,
    pub(crate) port: u16,
    endpoint: Endpoint,
}

impl Address {
    pub(crate) fn endpoint(&self) -> Endpoint {
        self.endpoint.clone().connect_timeout(CONNECT_TIMEOUT).timeout(REQUEST_TIMEOUT)
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let bare = text.strip_prefix("http://").unwrap_or(text).trim_end_matches('/');
            let url = Url::parse(&format!("http://{bare}")).ok().filter(|_| !bare.contains(['/', '@', '?', '#']))?;
            let (host, port) = (url.host_str()?.to_owned(), bare.rsplit_once(':')?.1.parse().ok()?);
            Some(Self { endpoint: Endpoint::from_shared(format!("http://{host}:{port}")).ok()?, host, port })
        };
        parse().ok_or("give a host and a port, such as 127.0.0.1:50050")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}
