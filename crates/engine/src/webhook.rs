//! Posts to the user's webhook. Its address is a credential, so no error repeats it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::crypto::ring;
use ureq::Error;
use ureq::http::header::LOCATION;
use ureq::http::{Response, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const MOST_REDIRECTS: usize = 5;

/// Follows a webhook that has moved. The error is a sentence for the user.
pub(crate) fn post(url: &str, kind: &str, body: &str, timeout: Duration) -> Result<(), String> {
    let (started, own_roots, mut url) = (Instant::now(), own_roots(), url.to_owned());
    for _ in 0..=MOST_REDIRECTS {
        // ureq follows no redirect that needs the body again.
        let send = |roots: &RootCerts| {
            let config = ureq::post(&url).config().max_redirects(0);
            let config = config.timeout_global(Some(timeout.saturating_sub(started.elapsed())));
            config.tls_config(tls(roots)).build().content_type(kind).send(body)
        };
        let response = match own_roots.as_ref().map(send) {
            Some(Err(error)) if is_untrusted(&error) => send(&RootCerts::WebPki),
            Some(result) => result,
            None => send(&RootCerts::WebPki),
        };
        let response = response.map_err(|error| match error {
            Error::StatusCode(code) => answered(code),
            _ if is_untrusted(&error) => "`notify.webhook` has a certificate that is not trusted; \
                                          name its authority in SSL_CERT_FILE"
                .into(),
            _ => "`notify.webhook` could not be reached".into(),
        })?;
        match response.status().as_u16() {
            200..=299 | 303 => return Ok(()),
            code @ (301 | 307 | 308) => url = target(&url, &response).ok_or(answered(code))?,
            code => return Err(answered(code)),
        }
    }
    Err("`notify.webhook` redirects too often".into())
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but compiles far faster")]
fn tls(roots: &RootCerts) -> TlsConfig {
    let config = TlsConfig::builder().root_certs(roots.clone());
    config.unversioned_rustls_crypto_provider(Arc::new(ring::default_provider())).build()
}

fn answered(code: u16) -> String {
    format!("`notify.webhook` answered with status {code}")
}

/// The authorities in `SSL_CERT_FILE`, which count besides the built-in ones.
fn own_roots() -> Option<RootCerts> {
    let pem = std::fs::read(std::env::var_os("SSL_CERT_FILE")?).ok()?;
    let certificates: Vec<_> = parse_pem(&pem)
        .filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        })
        .collect();
    (!certificates.is_empty()).then(|| RootCerts::new_with_certs(&certificates))
}

/// The handshake failed, so nothing was sent. ureq wraps rustls's error in an I/O error.
fn is_untrusted(error: &Error) -> bool {
    error.to_string().contains("invalid peer certificate")
}

/// Where a redirect leads, unless that would give up encryption.
fn target<B>(from: &str, response: &Response<B>) -> Option<String> {
    let (from, location) = (from.parse::<Uri>().ok()?, response.headers().get(LOCATION)?);
    let (scheme, host, location) = (from.scheme_str()?, from.authority()?, location.to_str().ok()?);
    let to = if location.starts_with("https://") || location.starts_with("http://") {
        location.to_owned()
    } else if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{scheme}://{host}{location}")
    } else {
        format!("{scheme}://{host}{}/{location}", from.path().rsplit_once('/')?.0)
    };
    (scheme == "http" || to.starts_with("https://")).then_some(to)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_is_resolved_and_never_gives_up_encryption() {
        let follow = |location| {
            let response = Response::builder().header(LOCATION, location).body(()).unwrap();
            target("https://a.example/hooks/1", &response)
        };
        assert_eq!(follow("https://b.example/2").unwrap(), "https://b.example/2");
        assert_eq!(follow("//b.example/2").unwrap(), "https://b.example/2");
        assert_eq!(follow("/2?key=3").unwrap(), "https://a.example/2?key=3");
        assert_eq!(follow("2").unwrap(), "https://a.example/hooks/2");
        assert_eq!(follow("http://a.example/2"), None);
    }
}
