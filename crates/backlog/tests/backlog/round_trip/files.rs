//! Backlog files in many styles, each written from a list of dice.

use std::fmt::Write;

/// Every comment starts with this, and no value holds it.
pub(super) const COMMENT: &str = "# note";

/// Writes one file. Dice that have run out show 0, the plainest choice, so that cases shrink well.
pub(super) struct Writer<'a> {
    dice: std::slice::Iter<'a, u8>,
    comments: usize,
    /// The anchors so far, each with the key that it suits.
    anchors: Vec<(&'static str, String)>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(dice: &'a [u8]) -> Self {
        Self { dice: dice.iter(), comments: 0, anchors: Vec::new() }
    }

    fn roll(&mut self, sides: usize) -> usize {
        self.dice.next().map_or(0, |&die| usize::from(die) % sides)
    }

    fn pick<'t>(&mut self, options: &[&'t str]) -> &'t str {
        options[self.roll(options.len())]
    }

    /// What ends a line: mostly nothing.
    fn tail(&mut self) -> String {
        self.comments += 1;
        let comment = format!("{COMMENT}{};", self.comments);
        match self.roll(12) {
            8 => "  ".to_owned(),
            9 => "\n".to_owned(),
            10 => format!(" {comment}"),
            11 => format!("\n{}{comment}", " ".repeat(self.roll(10))),
            _ => String::new(),
        }
    }

    fn anchor(&mut self, key: &'static str) -> String {
        if self.roll(5) < 4 {
            return String::new();
        }
        let name = format!("n{}", self.comments + self.anchors.len());
        self.anchors.push((key, name.clone()));
        format!(" &{name}")
    }

    fn alias(&mut self, key: &str) -> Option<String> {
        let known = self.anchors.iter().rfind(|anchor| anchor.0 == key)?.1.clone();
        (self.roll(2) == 1).then(|| format!(" *{known}"))
    }

    fn flow(&mut self, brackets: [char; 2], members: &[String], margin: &str) -> String {
        let [open, close] = brackets;
        if self.roll(3) < 2 {
            return format!("{open}{}{close}", members.join(", "));
        }
        let mut text = open.to_string();
        for (index, member) in members.iter().enumerate() {
            let comma = if index + 1 < members.len() { "," } else { self.pick(&["", ","]) };
            write!(text, "\n{margin}  {member}{comma}{}", self.tail()).unwrap();
        }
        format!("{text}\n{margin} {close}")
    }

    /// All that follows a key's colon, to the end of its last line if it is in a block.
    fn value(&mut self, key: &'static str, words: &[&str], margin: &str, block: bool) -> String {
        let is_list = matches!(key, "files" | "verify" | "depends");
        let value = self.alias(key).unwrap_or_else(|| {
            let anchor = self.anchor(key);
            let word = self.pick(words);
            let items: Vec<_> =
                words[self.roll(words.len())..].iter().map(|&w| w.to_owned()).collect();
            match self.roll(8) {
                _ if key == "blocked" => format!("{anchor} {word}"),
                1 => format!("{anchor} '{word}'"),
                2 => format!("{anchor} \"{word}\""),
                3 if block => {
                    format!("{anchor} {}\n{margin}  {word}\n", self.pick(&["|", ">-", "|+"]))
                }
                4 if block => anchor,
                5 | 6 if is_list && block => {
                    let indent = self.pick(&["", "  "]);
                    let line = |item| format!("\n{margin}{indent}- {item}{}", self.tail());
                    anchor + &items.iter().map(line).collect::<String>()
                }
                5..=7 if is_list => format!("{anchor} {}", self.flow(['[', ']'], &items, margin)),
                _ => format!("{anchor} {word}"),
            }
        });
        if block && !value.ends_with('\n') { value + &self.tail() } else { value }
    }

    fn task(&mut self, number: usize, margin: &str, may_be_block: bool) -> String {
        let block = may_be_block && self.roll(4) < 3;
        let merge = self.alias("task").map(|alias| format!("<<:{alias}"));
        let mut keys: Vec<(&str, &[&str])> = vec![
            ("title", &["Plain words", "日本語"]),
            ("status", &["pending", "Done", "draft", "blocked"]),
            ("blocked", &["{reason: why, hash: abc}"]),
            ("files", &["./src/", "docs", "a.rs"]),
            ("verify", &["true", "make test"]),
            ("depends", &["t0", "t1", "none", "t2"]),
            ("notes", &["A note"]),
        ];
        keys.retain(|_| self.roll(2) == 1);
        let turn = self.roll(keys.len() + 1);
        keys.rotate_left(turn);
        let mut entry = |(key, words): (&'static str, &[&str])| {
            let name = if self.roll(6) == 5 { key.to_uppercase() } else { key.to_owned() };
            format!("{name}:{}", self.value(key, words, margin, block))
        };
        let mut entries: Vec<_> =
            merge.into_iter().chain(keys.into_iter().map(&mut entry)).collect();
        entries.insert(self.roll(entries.len() + 1), format!("id: t{number}"));
        let anchor = self.anchor("task");
        if !block {
            return format!("{anchor} {}", self.flow(['{', '}'], &entries, margin));
        }
        let own_line = !anchor.is_empty() || self.roll(8) == 7;
        let start = if own_line { format!("{anchor}\n{margin}") } else { " ".to_owned() };
        start + &entries.join(&format!("\n{margin}"))
    }

    pub(super) fn file(mut self) -> String {
        let (count, style) = (1 + self.roll(4), self.roll(6));
        let ends = [&["\n"][..], &["\r\n"], &["\r"], &["\r\n", "\r\n", "\n"]][self.roll(4)];
        let head = self.pick(&["tasks:", "---\nversion: 1\nTasks:", "# note0;"]);
        let foot = self.pick(&["\n", "", "\n...\n"]);
        let text = if style == 5 {
            let tasks: Vec<_> = (0..count).map(|n| self.task(n, "  ", false)).collect();
            format!("{head}\n {}{foot}", self.flow(['[', ']'], &tasks, " "))
        } else {
            let dash = ["  ", "", "    "][style % 3];
            let item = |n| format!("\n{dash}-{}", self.task(n, &format!("{dash}  "), true));
            format!("{head}{}{foot}", (0..count).map(item).collect::<String>())
        };
        let mut ends = ends.iter().cycle();
        text.split_inclusive('\n').map(|line| line.replace('\n', ends.next().unwrap())).collect()
    }
}
