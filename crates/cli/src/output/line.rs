//! A line of coloured text. Its text is cleaned as it is added, before it is cut or coloured.

use console::{Style, measure_text_width, truncate_str};

use super::clean;

/// What a colour means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Bold,
    Dim,
    Accent,
    Good,
    Warn,
    Bad,
}

impl Tone {
    fn style(self) -> Style {
        let style = Style::new().force_styling(true);
        match self {
            Self::Plain => style,
            Self::Bold => style.bold(),
            Self::Dim => style.dim(),
            Self::Accent => style.cyan(),
            Self::Good => style.green(),
            Self::Warn => style.yellow(),
            Self::Bad => style.red(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Line(Vec<(Tone, String)>);

impl Line {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// The lines of a text. It is cleaned as a whole, since a private key spans many.
    pub(crate) fn each(tone: Tone, text: &str) -> Vec<Self> {
        Self::each_by(text, |_| tone)
    }

    pub(crate) fn each_by(text: &str, mut tone: impl FnMut(&str) -> Tone) -> Vec<Self> {
        clean(text).lines().map(|line| Self(vec![(tone(line), line.to_owned())])).collect()
    }

    /// Adds text, with spaces for its line breaks and tabs.
    pub(crate) fn add(mut self, tone: Tone, text: impl AsRef<str>) -> Self {
        self.0.push((tone, clean(text.as_ref()).replace(['\n', '\t'], " ")));
        self
    }

    pub(crate) fn plain(self, text: impl AsRef<str>) -> Self {
        self.add(Tone::Plain, text)
    }

    pub(crate) fn bold(self, text: impl AsRef<str>) -> Self {
        self.add(Tone::Bold, text)
    }

    pub(crate) fn dim(self, text: impl AsRef<str>) -> Self {
        self.add(Tone::Dim, text)
    }

    pub(crate) fn accent(self, text: impl AsRef<str>) -> Self {
        self.add(Tone::Accent, text)
    }

    pub(crate) fn join(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub(crate) fn indent(mut self, columns: usize) -> Self {
        self.0.insert(0, (Tone::Plain, " ".repeat(columns)));
        self
    }

    pub(crate) fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| measure_text_width(text)).sum()
    }

    /// Adds spaces up to this column.
    pub(crate) fn pad(mut self, columns: usize) -> Self {
        self.0.push((Tone::Plain, " ".repeat(columns.saturating_sub(self.width()))));
        self
    }

    /// Cuts it to this many columns, with `…` for what is missing.
    pub(crate) fn fit(self, columns: usize) -> Self {
        if self.width() <= columns {
            return self;
        }
        let (mut kept, mut room) = (Vec::new(), columns);
        for (tone, text) in self.0 {
            let width = measure_text_width(&text);
            if width >= room {
                let cut = truncate_str(&text, room.saturating_sub(1), "").into_owned();
                kept.push((tone, cut + if room > 0 { "…" } else { "" }));
                break;
            }
            room -= width;
            kept.push((tone, text));
        }
        Self(kept)
    }

    pub(crate) fn render(&self, colour: bool) -> String {
        let paint = |(tone, text): &(Tone, String)| match colour && !text.is_empty() {
            true => tone.style().apply_to(text).to_string(),
            false => text.clone(),
        };
        self.0.iter().map(paint).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_can_neither_steer_the_terminal_nor_start_a_line() {
        assert_eq!(Line::new().plain("a\x1b[2J\nb").render(true), "a b");
        assert_eq!(Line::new().add(Tone::Bad, "a").render(true), "\x1b[31ma\x1b[0m");
    }

    #[test]
    fn a_secret_is_masked_before_it_is_cut() {
        let token = ["ghp", "_R8fK2mQ9xW4nB7vC1zL5hJ3tY6pD0sGaE2uI"].concat();
        assert_eq!(Line::new().plain(token).fit(14).render(false), "[REDACTED]");
    }

    #[test]
    fn fitting_counts_columns_and_not_characters() {
        let line = Line::new().bold("ab").plain("日本語です");
        assert_eq!(line.clone().fit(7).render(false), "ab日本…");
        for columns in 0..14 {
            assert!(line.clone().fit(columns).width() <= columns, "{columns}");
        }
    }
}
