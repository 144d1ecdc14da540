//! Encryption, as libpq's `sslmode` and its certificate files ask for it.
//!
//! What was meant to be encrypted is never sent in the clear, and a setting that we cannot honour is
//! refused.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use postgres::config::SslMode;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, PrivateKeyDer};
use rustls::{ClientConfig, DEFAULT_VERSIONS, version};
use voxherd_storage::text;

use super::PostgresError;
use super::defaults::Environment;
use super::verify::{Trust, Verifier};
use crate::database::Values;
use crate::platform;

/// How to reach one server.
pub(super) struct Encryption {
    /// What to ask for, in turn, until the server lets us in.
    pub(super) attempts: &'static [SslMode],
    pub(super) config: Option<ClientConfig>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// The settings of a connection, and where their files are by default.
struct Settings<'a> {
    values: &'a Values,
    folder: Option<PathBuf>,
}

/// libpq too has no TLS on a Unix socket.
pub(super) fn encryption(
    values: &Values,
    is_socket: bool,
    env: Environment<'_>,
) -> Result<Encryption, PostgresError> {
    let folder = platform::postgres_user_files(env).map(|files| files.certificates);
    let settings = Settings { values, folder };
    if settings.get("gssencmode") == Some("require") {
        return Err(PostgresError::Unsupported("gssencmode=require"));
    }
    let mode = settings.mode()?;
    if is_socket || mode == Mode::Disable {
        return Ok(Encryption { attempts: &[SslMode::Disable], config: None });
    }
    let attempts: &[SslMode] = match mode {
        Mode::Allow => &[SslMode::Disable, SslMode::Require],
        Mode::Prefer => &[SslMode::Prefer, SslMode::Disable],
        _ => &[SslMode::Require],
    };
    match settings.config(mode) {
        Ok(config) => Ok(Encryption { attempts, config: Some(config) }),
        Err(_) if mode < Mode::Require => {
            Ok(Encryption { attempts: &[SslMode::Disable], config: None })
        }
        Err(error) => Err(error),
    }
}

impl Settings<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    fn has_system_roots(&self) -> bool {
        self.get("sslrootcert") == Some("system")
    }

    fn mode(&self) -> Result<Mode, PostgresError> {
        Ok(match self.get("sslmode") {
            Some("verify-full") => Mode::VerifyFull,
            None if self.has_system_roots() => Mode::VerifyFull,
            // Anyone can get a certificate that the system trusts, for a name of their own.
            _ if self.has_system_roots() => return Err(PostgresError::SystemRootsNeedFull),
            Some("verify-ca") => Mode::VerifyCa,
            Some("require") => Mode::Require,
            None if self.get("requiressl") == Some("1") => Mode::Require,
            None | Some("prefer") => Mode::Prefer,
            Some("allow") => Mode::Allow,
            Some("disable") => Mode::Disable,
            Some(_) => return Err(PostgresError::Setting("sslmode")),
        })
    }

    fn config(&self, mode: Mode) -> Result<ClientConfig, PostgresError> {
        if self.get("sslcrldir").is_some() {
            return Err(PostgresError::Unsupported("sslcrldir"));
        }
        let versions =
            match (self.get("ssl_min_protocol_version"), self.get("ssl_max_protocol_version")) {
                (Some("TLSv1.3"), _) => &[&version::TLS13],
                (_, Some("TLSv1.2")) => &[&version::TLS12],
                _ => DEFAULT_VERSIONS,
            };
        #[allow(deprecated, reason = "the other provider needs CMake and minutes to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier =
            Verifier::new(self.trust(mode)?, &provider).map_err(PostgresError::Certificates)?;
        let failed = |error: rustls::Error| PostgresError::Certificates(error.to_string());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(versions)
            .map_err(failed)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let own = self
            .file("sslcert", "postgresql.crt")
            .filter(|_| self.get("sslcertmode") != Some("disable"));
        let mut config = match own {
            Some(file) => {
                builder.with_client_auth_cert(read_all(&file)?, self.key()?).map_err(failed)?
            }
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.get("sslsni") != Some("0");
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(config)
    }

    /// As in libpq, a file of roots that exists is used in any mode.
    fn trust(&self, mode: Mode) -> Result<Option<Trust>, PostgresError> {
        let roots: Vec<CertificateDer<'static>> = match self.file("sslrootcert", "root.crt") {
            _ if self.has_system_roots() => rustls_native_certs::load_native_certs().certs,
            Some(file) => read_all(&file)?,
            None if mode >= Mode::VerifyCa => return Err(PostgresError::NoRoots),
            None => return Ok(None),
        };
        let revoked: Vec<CertificateRevocationListDer<'static>> =
            self.file("sslcrl", "root.crl").map_or(Ok(Vec::new()), |file| read_all(&file))?;
        Ok(Some(Trust { roots, revoked, checks_name: mode == Mode::VerifyFull }))
    }

    fn key(&self) -> Result<PrivateKeyDer<'static>, PostgresError> {
        let missing = || PostgresError::Certificates("there is an sslcert, and no sslkey".into());
        let file = self.file("sslkey", "postgresql.key").ok_or_else(missing)?;
        let keys = read_all(&file).ok().and_then(|keys| keys.into_iter().next());
        keys.ok_or_else(|| {
            PostgresError::Certificates(format!(
                "{file:?} has no key in PEM form that opens without a passphrase"
            ))
        })
    }

    /// The file that a setting names, or else the usual one, if it exists.
    fn file(&self, key: &str, usual: &str) -> Option<PathBuf> {
        let usual = || self.folder.as_ref().map(|folder| folder.join(usual));
        self.get(key).map(PathBuf::from).or_else(usual).filter(|file| file.exists())
    }
}

fn read_all<T: PemObject>(file: &Path) -> Result<Vec<T>, PostgresError> {
    let failed =
        |cause: &dyn Display| PostgresError::Certificates(format!("cannot read {file:?}: {cause}"));
    let text = text::read_lossy(file).map_err(|error| failed(&error))?;
    match T::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<T>, _>>() {
        Ok(items) if !items.is_empty() => Ok(items),
        _ => Err(failed(&"it does not have what its setting needs, in PEM form")),
    }
}
