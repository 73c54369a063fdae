//! Matches names and lines against the patterns in the tables, in which `*` stands for any text.

pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.is_some_and(|between| {
        middle.split('*').try_fold(between, |left, part| Some(left.split_once(part)?.1)).is_some()
    })
}

pub(crate) fn matches_any(patterns: &[&str], text: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, text))
}

/// A pattern covers as many of the path's last parts as it has itself.
pub(crate) fn matches_path(pattern: &str, path: &str) -> bool {
    let mut parts = path.rsplit('/');
    pattern.rsplit('/').all(|wanted| parts.next().is_some_and(|part| matches(wanted, part)))
}

pub(crate) fn matches_any_path(patterns: &[&str], path: &str) -> bool {
    patterns.iter().any(|pattern| matches_path(pattern, path))
}

pub(crate) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn stem_of(path: &str) -> &str {
    name_of(path).split('.').next().unwrap_or_default()
}
