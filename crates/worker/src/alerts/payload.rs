//! A notice in the form that each service documents.

use std::sync::LazyLock;

use model::shortened;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::Parcel;

/// Well within Slack's 40,000 characters and Teams' 28 KB.
const LONGEST_TEXT: usize = 6000;
const LONGEST_PAGERDUTY_SUMMARY: usize = 1024;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{\s*(\w+)\s*\}\}").expect("a valid pattern"));

impl Parcel<'_> {
    /// A template with its tokens replaced, once: a scanned value that looks like a token stays as it is.
    pub(super) fn fill(&self, template: &str) -> String {
        let value = |token: &Captures| match self.notice.values.get(&token[1]) {
            Some(Value::String(text)) => text.clone(),
            None | Some(Value::Null) => String::new(),
            Some(other) => other.to_string(),
        };
        TOKEN.replace_all(template, value).into_owned()
    }

    pub(super) fn link(&self) -> String {
        self.fill("{{target_link}}")
    }

    pub(super) fn text(&self) -> String {
        let usual =
            || [std::slice::from_ref(&self.notice.title), &self.notice.lines, &[self.link()]].concat().join("\n");
        shortened(
            &self.action.tokenized_message.as_deref().map_or_else(usual, |template| self.fill(template)),
            LONGEST_TEXT,
        )
    }

    pub(super) fn webhook(&self) -> Value {
        json!({"type": self.notice.event, "title": self.notice.title, "message": self.text(), "data": self.notice.values})
    }

    /// Slack reads `&`, `<` and `>` as markup even with formatting off, and `<!channel>` would ring for everyone.
    pub(super) fn slack(&self) -> Value {
        let text = self.text().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
    }

    /// A `TextRun` is never read as Markdown, as a `TextBlock` would be.
    pub(super) fn teams(&self) -> Value {
        let text = self.text();
        let line = |line: &str| json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]});
        let card = json!({
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
            "type": "AdaptiveCard",
            "version": "1.2",
            "body": text.lines().filter(|line| !line.is_empty()).take(50).map(line).collect::<Vec<_>>(),
        });
        json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card}]})
    }

    /// One incident for each flow and datastore, resolved when nothing is wrong there any more. None while
    /// there is nothing to open or to close.
    pub(super) fn pagerduty(&self, routing_key: &str) -> Option<Value> {
        let dedup_key = format!("fieldwarden-{}-{}", self.flow_id, self.notice.datastore_id.unwrap_or_default());
        if !self.notice.is_alarm {
            return self
                .notice
                .is_all_clear
                .then(|| json!({"routing_key": routing_key, "event_action": "resolve", "dedup_key": dedup_key}));
        }
        let mut summary = self.action.tokenized_message.as_ref().map_or(self.notice.title.clone(), |_| self.text());
        let source = self.notice.values.get("datastore_name").cloned().unwrap_or("Fieldwarden".into());

        // PagerDuty does not say whether its limit is in characters or bytes.
        summary.truncate(summary.floor_char_boundary(LONGEST_PAGERDUTY_SUMMARY));
        let payload = json!({
            "summary": summary,
            "source": source,
            "severity": self.action.parameters.severity.as_deref().unwrap_or("error"),
            "custom_details": {"message": self.text()},
        });
        Some(
            json!({"routing_key": routing_key, "event_action": "trigger", "dedup_key": dedup_key, "payload": payload, "client": "Fieldwarden"}),
        )
    }
}
