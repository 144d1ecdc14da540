//! Notices whether a server took up TLS, which the driver's errors do not say.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use postgres::tls::{MakeTlsConnect, TlsConnect};

/// A connector that sets `began` when its handshake begins.
pub(super) struct Watched<T> {
    pub(super) tls: T,
    pub(super) began: Arc<AtomicBool>,
}

impl<S, T: MakeTlsConnect<S>> MakeTlsConnect<S> for Watched<T> {
    type Stream = T::Stream;
    type TlsConnect = Watched<T::TlsConnect>;
    type Error = T::Error;

    fn make_tls_connect(&mut self, domain: &str) -> Result<Self::TlsConnect, T::Error> {
        Ok(Watched { tls: self.tls.make_tls_connect(domain)?, began: Arc::clone(&self.began) })
    }
}

impl<S, T: TlsConnect<S>> TlsConnect<S> for Watched<T> {
    type Stream = T::Stream;
    type Error = T::Error;
    type Future = T::Future;

    fn connect(self, stream: S) -> T::Future {
        self.began.store(true, Ordering::Relaxed);
        self.tls.connect(stream)
    }
}
