//! libpq's connection strings: `host=h dbname=d`, or `postgresql://user@h/d`.
//!
//! No message quotes any part of one. In a string that is mistyped, any part may be the password.

use std::collections::BTreeMap;
use std::fmt;

use percent_encoding::percent_decode_str;

/// A connection string. Its `Debug` form hides all of it.
#[derive(Clone, PartialEq, Eq)]
pub struct Conninfo {
    text: String,
    pub(crate) values: Values,
}

/// Why a connection string cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConninfoError {
    #[error("it is empty or missing; write it like host=127.0.0.1 user=luanti dbname=world")]
    Empty,
    #[error("it must be one line")]
    Lines,
    #[error("it is not UTF-8 text")]
    Encoding,
    #[error("its item {0} has no `=`; put a value with spaces in single quotes")]
    NoEquals(usize),
    #[error("its item {0} has a quote that is never closed")]
    OpenQuote(usize),
    #[error("its item {0} is not a setting that libpq knows")]
    Unknown(usize),
    #[error(
        "its {0} runs into the password; separate items with spaces, and write an empty value as ''"
    )]
    RunsOn(&'static str),
    #[error("the URI has {0}")]
    Uri(&'static str),
}

pub(crate) type Values = BTreeMap<&'static str, String>;

/// All that libpq 18 knows, since Luanti passes the string on as it is.
const KEYWORDS: &str = "application_name channel_binding client_encoding connect_timeout dbname \
    fallback_application_name gssdelegation gssencmode gsslib host hostaddr keepalives \
    keepalives_count keepalives_idle keepalives_interval krbsrvname load_balance_hosts \
    max_protocol_version min_protocol_version oauth_client_id oauth_client_secret oauth_issuer \
    oauth_scope options passfile password port replication require_auth requirepeer requiressl \
    scram_client_key scram_server_key service ssl_max_protocol_version ssl_min_protocol_version \
    sslcert sslcertmode sslcompression sslcrl sslcrldir sslkey sslkeylogfile sslmode sslnegotiation \
    sslpassword sslrootcert sslsni target_session_attrs tcp_user_timeout user";

impl Conninfo {
    /// Reads either form.
    pub fn parse(text: &str) -> Result<Conninfo, ConninfoError> {
        let text = text.trim();
        let uri = ["postgresql://", "postgres://"].iter().find_map(|to| text.strip_prefix(to));
        let values = match uri {
            _ if text.is_empty() => return Err(ConninfoError::Empty),
            _ if text.contains(['\n', '\r', '\0']) => return Err(ConninfoError::Lines),
            _ if text.contains(char::REPLACEMENT_CHARACTER) => return Err(ConninfoError::Encoding),
            Some(rest) => of_uri(rest)?,
            None => of_pairs(text)?,
        };
        // As in `user= password=x`. The server would repeat such a value in its refusal.
        let runs_on =
            |(key, value): &(&&str, &String)| !key.ends_with("password") && has_password(value);
        match values.iter().find(runs_on) {
            Some((key, _)) => Err(ConninfoError::RunsOn(key)),
            None => Ok(Conninfo { text: text.to_owned(), values }),
        }
    }

    /// The string with its password, for `world.mt` and nothing else.
    pub(crate) fn secret_text(&self) -> &str {
        &self.text
    }
}

impl fmt::Debug for Conninfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conninfo").finish_non_exhaustive()
    }
}

/// Whether a text seems to hold a connection string with a password, in either form.
pub fn has_password(text: &str) -> bool {
    let text = text.to_lowercase();
    let in_pairs = text.split("password").skip(1).any(|rest| rest.trim_start().starts_with('='));
    let login = text.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
    in_pairs || login.is_some_and(|(login, _)| login.contains(':'))
}

pub(crate) fn keyword(word: &str) -> Option<&'static str> {
    KEYWORDS.split(' ').find(|known| *known == word)
}

fn of_pairs(mut rest: &str) -> Result<Values, ConninfoError> {
    let (mut values, mut item) = (Values::new(), 0);
    while !rest.is_empty() {
        item += 1;
        let end = rest.find(|c: char| c == '=' || c.is_ascii_whitespace()).unwrap_or(rest.len());
        let (word, after) = rest.split_at(end);
        let after = after.trim_ascii_start().strip_prefix('=');
        let after = after.ok_or(ConninfoError::NoEquals(item))?.trim_ascii_start();
        let (quoted, mut value) = (after.starts_with('\''), String::new());
        let mut chars = after[usize::from(quoted)..].chars();
        loop {
            match chars.next() {
                None if quoted => return Err(ConninfoError::OpenQuote(item)),
                None => break,
                Some('\\') => value.extend(chars.next()),
                Some('\'') if quoted => break,
                Some(c) if c.is_ascii_whitespace() && !quoted => break,
                Some(c) => value.push(c),
            }
        }
        values.insert(keyword(word).ok_or(ConninfoError::Unknown(item))?, value);
        rest = chars.as_str().trim_ascii_start();
    }
    Ok(values)
}

/// `[user[:password]@][host][:port][,...][/dbname][?key=value&...]`
fn of_uri(uri: &str) -> Result<Values, ConninfoError> {
    let (login, rest) =
        uri.split_once('@').filter(|(login, _)| !login.contains('/')).unwrap_or(("", uri));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    if rest.contains('@') {
        return Err(ConninfoError::Uri("a stray @; in a password, write @ as %40 and / as %2F"));
    }
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (servers, dbname) = rest.split_once('/').unwrap_or((rest, ""));
    let (mut hosts, mut ports) = (Vec::new(), Vec::new());
    for server in servers.split(',') {
        let (host, port) = match server.strip_prefix('[') {
            Some(v6) => v6.split_once(']').ok_or(ConninfoError::Uri("a [ with no ]"))?,
            None => server.split_at(server.find(':').unwrap_or(server.len())),
        };
        hosts.push(host);
        ports.push(port.strip_prefix(':').unwrap_or(port));
    }
    let (host, port) = (hosts.join(","), ports.join(","));
    let parts = [
        ("user", user),
        ("password", password),
        ("host", &host),
        ("port", &port),
        ("dbname", dbname),
    ];
    let mut values = Values::new();
    for (key, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
        values.insert(key, unescape(value)?);
    }
    for (pair, item) in query.split('&').filter(|pair| !pair.is_empty()).zip(1..) {
        let (key, value) = pair.split_once('=').ok_or(ConninfoError::NoEquals(item))?;
        let (key, value) = match (unescape(key)?, unescape(value)?) {
            (key, value) if key == "ssl" && value == "true" => ("sslmode", "require".to_owned()),
            (key, value) => (keyword(&key).ok_or(ConninfoError::Unknown(item))?, value),
        };
        values.insert(key, value);
    }
    Ok(values)
}

fn unescape(text: &str) -> Result<String, ConninfoError> {
    const BAD: ConninfoError =
        ConninfoError::Uri("a % that does not begin a valid escape; write % as %25");
    let plain = percent_decode_str(text).decode_utf8().map_err(|_| BAD)?;
    // Each escape is two bytes shorter once it is read, and libpq takes no other %.
    let is_whole = plain.len() + 2 * text.matches('%').count() == text.len();
    if is_whole && !plain.contains('\0') { Ok(plain.into_owned()) } else { Err(BAD) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let values = Conninfo::parse(text).unwrap().values;
        Vec::from_iter(values.iter().map(|(key, value)| format!("{key}={value}"))).join("|")
    }

    #[test]
    fn both_forms_are_read_as_libpq_reads_them() {
        for (text, expected) in [
            (" host = a\tport=1 host=b ", "host=b|port=1"),
            (r"password='a \'b\\' user=c\ d dbname=''", r"dbname=|password=a 'b\|user=c d"),
            ("password=a=b#c'd", "password=a=b#c'd"),
            ("postgres://", ""),
            ("postgresql://u:p%40:w@h:1/d", "dbname=d|host=h|password=p@:w|port=1|user=u"),
            ("postgresql://[::1]:2,b/?ssl=true", "host=::1,b|port=2,|sslmode=require"),
            ("postgresql://%2Frun/d?password=a@b&port=3", "dbname=d|host=/run|password=a@b|port=3"),
        ] {
            assert_eq!(read(text), expected);
        }
    }

    #[test]
    fn nothing_repeats_a_password() {
        for text in [
            "password=my hunter2",
            "password=my hunter2=x",
            "password='hunter2",
            "user= password=hunter2",
            "host=a;Password=hunter2",
            "hunter2",
            "dbname=postgresql://u:hunter2@h/d",
            "password=hunter2\nhost=a",
            "postgresql://u:1/hunter2@h/d",
            "postgresql://u:a@hunter2@h/d",
            "postgresql://u:hunter2%@h/d",
            "postgresql://h/d?hunter2=1",
        ] {
            let error = Conninfo::parse(text).unwrap_err();
            assert!(!format!("{error} {error:?}").contains("hunter2"), "{text}");
        }
        assert!(!format!("{:#?}", Conninfo::parse("password=hunter2")).contains("hunter2"));
    }
}
