//! Under GitHub Actions, puts each concern on its line of the pull request, and writes the job's
//! summary.

use std::fs::File;
use std::io::Write;

use loopdex_report::{Checked, Remark};

use crate::output::{self, Stream};

pub(super) fn publish(checked: &Checked) {
    if !output::is_in_github_actions() {
        return;
    }
    let rejection = checked.failure.as_ref().map(|failure| {
        let parts = [Some(&failure.reason), failure.excerpt.as_ref(), failure.hint.as_ref()];
        let text = Vec::from_iter(parts.into_iter().flatten().cloned()).join("\n");
        annotation("error", &Remark { text, ..Remark::default() })
    });
    let concerns = checked.concerns.iter().map(|concern| annotation("warning", concern));
    // The runner reads both streams, and standard output may hold JSON.
    Stream::Err.write(&rejection.into_iter().chain(concerns).collect::<String>());
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
        let summary = output::clean(&checked.markdown());
        let file = File::options().create(true).append(true).open(path);
        if let Err(error) = file.and_then(|mut file| file.write_all(summary.as_bytes())) {
            output::warning(&format!("cannot write the job's summary: {error}"));
        }
    }
}

fn annotation(level: &str, Remark { text, file, line, .. }: &Remark) -> String {
    let escape = |text: &str| {
        output::clean(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
    };
    let file = file.as_ref().map(|file| escape(file).replace(':', "%3A").replace(',', "%2C"));
    let file = file.map(|file| format!(",file={file}")).unwrap_or_default();
    let line = line.map(|line| format!(",line={line}")).unwrap_or_default();
    format!("::{level} title=loopdex check{file}{line}::{}\n", escape(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_or_text_ends_an_annotation() {
        let (text, file) = ("100%\n::error::x".into(), Some("a,line=9::b.py".into()));
        assert_eq!(
            annotation("warning", &Remark { text, file, line: Some(3), code: None }),
            "::warning title=loopdex check,file=a%2Cline=9%3A%3Ab.py,line=3::100%25%0A::error::x\n"
        );
    }
}
