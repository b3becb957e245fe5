//! A guardrail made ready to run: what it looks for, and what it puts in its place.

use std::rc::Rc;

use whorl_types::guardrails::{Action, Check, Guardrail, Matching, Pii};

use crate::blocklist::Blocklist;
use crate::cursor::{self, Cursor, Match, Scan};
use crate::escape::{self, INTRODUCERS};
use crate::fold::Fold;
use crate::pattern::Pattern;
use crate::pii::Allowed;
use crate::reading::Reading;
use crate::session::{self, Matched, Session};
use crate::terms::{self, Terms};
use crate::validate::validate;
use crate::{injection, pii};

/// Finds one thing in a text, and knows what to put in its place.
pub struct Rule {
    detector: Detector,
    /// The name of its guardrail. The rules that serve `mask` have none, and report nothing.
    pub(crate) name: Option<String>,
    pub(crate) action: Action,
    /// Its terms or its pattern may be about an escape itself, such as `%2e%2e`.
    may_spell_escapes: bool,
}

enum Detector {
    Blocklist(Blocklist),
    Regex(Box<Pattern>),
    Injection(Box<Pattern>),
    Pii(Vec<Pii>, Allowed),
    Entities(Terms),
    TypedPlaceholders,
    MaskedValues,
    Placeholders,
}

impl Rule {
    /// The rule of a guardrail, unless that only asks a model. Fails with what is wrong with it.
    pub fn compile(guardrail: &Guardrail) -> Result<Option<Rc<Self>>, String> {
        validate(guardrail)?;
        let detector = match &guardrail.check {
            Check::Blocklist(check) => Detector::Blocklist(Blocklist::new(
                &check.terms,
                check.matching.unwrap_or(Matching::Word),
            )?),
            Check::Regex(check) => Detector::Regex(Pattern::new(&check.pattern)?.into()),
            Check::Injection(_) => Detector::Injection(Pattern::new(&injection::pattern())?.into()),
            Check::Pii(check) => Detector::Pii(
                Pii::among(check.types.as_deref()).collect(),
                Allowed::new(&check.allow),
            ),
            Check::Moderation(_) => return Ok(None),
        };
        Ok(Some(Self::of(guardrail, detector)))
    }

    /// Treats what a model has found as its guardrail treats all else.
    pub fn entities(
        guardrail: &Guardrail,
        found: impl IntoIterator<Item = (Pii, String)>,
    ) -> Rc<Self> {
        let allowed = Allowed::new(if let Check::Pii(check) = &guardrail.check {
            &check.allow
        } else {
            &[]
        });
        let term = |(kind, value): (Pii, String)| {
            (
                Fold::Ascii.all(&escape::undo(&value, false, |reader| reader.decoded())),
                kind.name().to_owned(),
            )
        };
        let terms = found.into_iter().map(term);
        let terms =
            terms.filter(|(term, label)| !term.is_empty() && !allowed.contains(label, term));
        Self::of(guardrail, Detector::Entities(terms.collect()))
    }

    /// Spoils a placeholder that comes from the client, so that an echo of it is not restored.
    pub fn typed_placeholders() -> Rc<Self> {
        Self::helper(Detector::TypedPlaceholders)
    }

    /// Masks a value wherever it comes again, even without the context that it was recognised by.
    pub fn masked_values() -> Rc<Self> {
        Self::helper(Detector::MaskedValues)
    }

    /// Puts the values that the session has masked back in place of their placeholders.
    pub fn restoring() -> Rc<Self> {
        Self::helper(Detector::Placeholders)
    }

    fn of(guardrail: &Guardrail, detector: Detector) -> Rc<Self> {
        let may_spell_escapes = match &guardrail.check {
            Check::Blocklist(check) => check.terms.iter().any(|term| term.contains(INTRODUCERS)),
            Check::Regex(check) => {
                check.pattern.contains(['%', '&']) || check.pattern.contains(r"\\")
            }
            _ => false,
        };
        let (name, action) = (Some(guardrail.name().to_owned()), guardrail.action());
        Rc::new(Self {
            detector,
            name,
            action,
            may_spell_escapes,
        })
    }

    fn helper(detector: Detector) -> Rc<Self> {
        Rc::new(Self {
            detector,
            name: None,
            action: Action::Mask,
            may_spell_escapes: false,
        })
    }

    pub(crate) fn restores(&self) -> bool {
        matches!(self.detector, Detector::Placeholders)
    }

    /// In the order in which they are applied.
    pub(crate) fn readings(&self) -> &'static [Reading] {
        if self.may_spell_escapes {
            &[Reading::Literal, Reading::Decoded, Reading::Rendered]
        } else {
            &[Reading::Decoded, Reading::Rendered]
        }
    }

    pub(crate) fn fold(&self) -> Fold {
        match self.detector {
            Detector::Regex(_)
            | Detector::Pii(..)
            | Detector::Entities(_)
            | Detector::MaskedValues => Fold::Ascii,
            // What is restored in any case must be spoiled in any case.
            Detector::Blocklist(_) | Detector::Placeholders | Detector::TypedPlaceholders => {
                Fold::Full
            }
            Detector::Injection(_) => Fold::Loose,
        }
    }

    /// `earlier` counts the matches before `from`.
    pub(crate) fn scan(
        &self,
        text: &str,
        from: usize,
        has_ended: bool,
        earlier: usize,
        session: &Session,
    ) -> Scan {
        let each_place = |attempt: &dyn Fn(&mut Cursor) -> Option<String>| {
            cursor::scan(text, from, has_ended, attempt)
        };
        let listed =
            |terms: &Terms, matching| each_place(&|cursor| terms::longest(terms, matching, cursor));
        match &self.detector {
            Detector::Blocklist(list) => {
                each_place(&|cursor| list.recognise(cursor).map(|()| "blocklist".into()))
            }
            Detector::Entities(terms) => listed(terms, Matching::Word),
            Detector::MaskedValues => listed(&session.values.borrow(), Matching::Word),
            Detector::Placeholders => listed(&session.placeholders.borrow(), Matching::Substring),
            Detector::TypedPlaceholders => {
                each_place(&|cursor| session::tag(cursor).map(|()| String::new()))
            }
            Detector::Pii(types, _) => each_place(&|cursor| pii::recognise(types, cursor)),
            Detector::Regex(pattern) => {
                pattern.scan_blocks(text, from, has_ended, earlier, "regex")
            }
            Detector::Injection(pattern) => {
                pattern.scan(text, from, has_ended, earlier, "injection")
            }
        }
    }

    /// Whether a match in `text` may pass after all. It was still matched, so no part of it matches
    /// again.
    pub(crate) fn excuses(&self, found: &Match, text: &str) -> bool {
        match &self.detector {
            Detector::Pii(_, allowed) => allowed.contains(
                &found.label,
                text.get(found.range.clone()).unwrap_or_default(),
            ),
            Detector::Injection(_) => injection::is_denied(cursor::before(text, found.range.start)),
            _ => false,
        }
    }

    /// Nothing if the match stays as it is.
    pub(crate) fn replacement(
        &self,
        label: &str,
        matched: &Matched,
        session: &Session,
    ) -> Option<String> {
        let label = match self.detector {
            Detector::TypedPlaceholders => return Some("_unknown".into()),
            Detector::Placeholders => return session.restore(label, matched),
            Detector::Blocklist(_) | Detector::Regex(_) | Detector::Injection(_) => "redacted",
            Detector::Pii(..) | Detector::Entities(_) | Detector::MaskedValues => label,
        };
        let masked = match self.action {
            Action::Flag => return None,
            Action::Mask => session.mask(label, matched),
            Action::Redact | Action::Block => None,
        };
        masked.or_else(|| Some(format!("[{}]", label.to_ascii_uppercase())))
    }
}
