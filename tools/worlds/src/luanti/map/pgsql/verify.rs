//! Checks a server's certificate as libpq would.
//!
//! That differs from the web's rules in three ways, each common in PostgreSQL's own instructions: the
//! name need not be checked; a certificate with no other names goes by its common name; and a
//! certificate that signs itself may be the root.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Decode, Encode};

/// Which certificates a server may have.
#[derive(Debug)]
pub(super) struct Trust {
    pub(super) roots: Vec<CertificateDer<'static>>,
    pub(super) revoked: Vec<CertificateRevocationListDer<'static>>,
    pub(super) checks_name: bool,
}

#[derive(Debug)]
pub(super) struct Verifier {
    /// With none, any certificate will do.
    trust: Option<(Trust, Arc<WebPkiServerVerifier>)>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub(super) fn new(
        trust: Option<Trust>,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Verifier, String> {
        let with_chains = |trust: Trust| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trust.roots.iter().cloned());
            let chains =
                WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(provider));
            let chains = chains.with_crls(trust.revoked.iter().cloned()).build();
            chains.map(|chains| (trust, chains)).map_err(|error| error.to_string())
        };
        let trust = trust.map(with_chains).transpose()?;
        Ok(Verifier { trust, algorithms: provider.signature_verification_algorithms })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some((trust, chains)) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        if trust.revoked.is_empty() && trust.roots.contains(own) {
            check_dates(&parse(own)?, now)?;
        } else if let Err(error) = chains.verify_server_cert(own, intermediates, name, ocsp, now)
            // The name is the last thing that it checks.
            && !is_wrong_name(&error)
        {
            return Err(error);
        }
        if trust.checks_name && !has_only_common_name(&parse(own)?, name) {
            rustls::client::verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    /// By the bare key, which a certificate of version 1 has too.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(certificate)?.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?.into();
        crypto::verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(certificate: &CertificateDer<'_>) -> Result<Certificate, CertificateError> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    let dates = certificate.tbs_certificate.validity;
    if now.as_secs() < dates.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet);
    }
    if now.as_secs() > dates.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired);
    }
    Ok(())
}

fn is_wrong_name(error: &Error) -> bool {
    use CertificateError::{NotValidForName, NotValidForNameContext};
    matches!(error, Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }))
}

/// Whether a certificate lists no names, and has this one as its common name.
fn has_only_common_name(certificate: &Certificate, name: &ServerName<'_>) -> bool {
    let certificate = &certificate.tbs_certificate;
    let mut extensions = certificate.extensions.iter().flatten();
    if extensions.any(|extension| extension.extn_id == rfc5280::ID_CE_SUBJECT_ALT_NAME) {
        return false;
    }
    let mut parts = certificate.subject.0.iter().flat_map(|part| part.0.iter());
    let common = parts.find(|part| part.oid == rfc4519::CN);
    common.is_some_and(|part| part.value.value().eq_ignore_ascii_case(name.to_str().as_bytes()))
}
