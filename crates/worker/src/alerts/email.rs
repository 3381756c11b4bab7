//! Alerts by email, through the operator's SMTP server.

use lettre::message::header::ContentType;
use lettre::message::{Mailbox, Mailboxes};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use model::shortened;

use super::http::TIMEOUT;
use super::{Failure, Parcel};

const LONGEST_SUBJECT: usize = 200;

#[derive(Clone)]
pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl Mailer {
    /// The message never quotes the URL, which may hold a password.
    pub fn new(url: &str, from: &str) -> Result<Self, String> {
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url);
        let transport = transport
            .map_err(|_| "--smtp-url must be like smtps://user:password@host or smtp://host:587?tls=required")?;
        let from = from.parse().map_err(|_| "--mail-from must be an email address")?;
        Ok(Self { transport: transport.timeout(Some(TIMEOUT)).build(), from })
    }

    pub(super) async fn send(&self, parcel: &Parcel<'_>) -> Result<String, Failure> {
        let parameters = &parcel.action.parameters;
        let subject =
            parameters.email_subject.as_deref().map_or(parcel.notice.title.clone(), |template| parcel.fill(template));
        let subject: String = subject.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
        let to = recipients(parameters.emails.as_deref()).map_err(Failure::lasting)?;
        let message = to.into_iter().fold(Message::builder(), |message, to| message.to(to));
        let message = message.from(self.from.clone()).subject(shortened(&subject, LONGEST_SUBJECT));
        let message = message.message_id(Some(format!("<{}@fieldwarden>", parcel.id))).header(ContentType::TEXT_PLAIN);
        let message = message.body(parcel.text()).map_err(|error| Failure::lasting(error.to_string()))?;
        match tokio::time::timeout(TIMEOUT, self.transport.send(message)).await {
            Ok(Ok(answer)) => Ok(format!("The mail server answered {}", answer.code())),
            Ok(Err(error)) if error.is_permanent() => {
                Err(Failure::lasting(format!("The mail server refused it: {error}")))
            }
            Ok(Err(error)) => Err(Failure::passing(format!("The mail could not be sent: {error}"))),
            Err(_) => Err(Failure::passing("The mail server did not answer in time")),
        }
    }
}

pub(super) fn recipients(emails: Option<&str>) -> Result<Mailboxes, String> {
    let parsed = emails.and_then(|emails| emails.trim().trim_end_matches(',').parse::<Mailboxes>().ok());
    parsed
        .filter(|all| all.iter().next().is_some())
        .ok_or_else(|| "Expected email addresses, separated by commas".to_owned())
}
