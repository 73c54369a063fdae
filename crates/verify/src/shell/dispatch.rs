//! Records a call, and follows it into whatever it starts.

use super::expand::PIPE_PATH;
use super::interpreters::{Code, code_of, has_script_extension, is_shell};
use super::programs::{self, is_downloader};
use super::walk::{Effect, Result, Walker};
use super::wrappers::{Wrapped, unwrap};
use super::{Call, UNKNOWN, Word, has_option};

impl Walker {
    pub(super) fn call(&mut self, words: &[Word], input: &Word) -> Result<Effect> {
        let Some((name, args)) = words.split_first() else { return Ok(Effect::default()) };
        // Each word may be resolved against the working folder.
        let folder_len = self.shell.cwd.len();
        self.spend(words.iter().map(|word| word.text.len() + folder_len + 1).sum())?;
        let call = Call {
            path: name.text.clone(),
            program: name.text.rsplit('/').next().unwrap_or_default().to_ascii_lowercase(),
            args: args.iter().map(|arg| arg.text.clone()).collect(),
            cwd: self.shell.cwd.clone(),
            is_wrapper: false,
        };
        self.script.runs_download |= name.downloaded;
        self.script.is_fork_bomb |=
            self.shell.is_piped && self.shell.function.as_deref() == Some(&call.path);
        // `uv run check.py` needs no `./`.
        if call.path.contains('/') || has_script_extension(&call.path) {
            self.execute(&call.path)?;
        }
        let position = self.script.calls.len();
        self.script.calls.push(call.clone());
        if let Some(wrapped) = unwrap(&call, args) {
            self.script.calls[position].is_wrapper = true;
            return self.nested(|walker| walker.wrapped(wrapped, input));
        }
        let code = code_of(&call.program, args);
        let runs_input = matches!(code, Some(Code::Input));
        if let Some(effect) = self.nested(|walker| walker.interpret(&call, code, input))? {
            return Ok(Effect { runs_input, ..effect });
        }
        self.change_state(&call, args, input);
        if call.program == "find" {
            self.nested(|walker| walker.find_actions(&call, args))?;
        }
        let mut output = Word::new(programs::output(&call, &input.text));
        output.downloaded = is_downloader(&call.program) || input.downloaded;
        for arg in args {
            output.downloaded |= arg.downloaded
                || (!self.downloads.is_empty() && self.content(&arg.text)?.downloaded);
        }
        if output.downloaded {
            self.downloads.extend(programs::saved_files(&call).map(|path| call.cwd.join(path)));
        }
        self.spend(output.text.len())?;
        Ok(Effect {
            output,
            can_fail: programs::can_fail(&call),
            is_check: programs::is_check(&call),
            runs_tests: programs::runs_tests(&call),
            is_logger: programs::is_logger(&call),
            runs_input,
        })
    }

    fn execute(&mut self, path: &str) -> Result<()> {
        self.script.runs_download |= self.content(path)?.downloaded;
        self.script.executed.push(self.shell.cwd.join(path));
        Ok(())
    }

    fn wrapped(&mut self, wrapped: Wrapped, input: &Word) -> Result<Effect> {
        self.subshell(|walker| {
            if let Some(folder) = wrapped.folder {
                walker.shell.cwd = walker.shell.cwd.join(folder);
            }
            wrapped.assignments.iter().for_each(|word| walker.assign_word(word));
            let mut words = wrapped.words;
            if wrapped.is_shell_text {
                return walker.shell_text(&Word::join(&words), input);
            }
            match wrapped.input_as {
                Some("") => {
                    let items = input.text.split_ascii_whitespace();
                    words.extend(items.map(|item| Word { text: item.to_owned(), ..*input }));
                }
                Some(placeholder) => words = walker.fill(&words, placeholder, input)?,
                None => return walker.call(&words, input),
            }
            walker.call(&words, &Word::default())
        })
    }

    fn fill(&mut self, words: &[Word], placeholder: &str, value: &Word) -> Result<Vec<Word>> {
        let mut filled = Vec::new();
        for word in words {
            let uses = word.text.matches(placeholder).count();
            self.spend(uses * value.text.len())?;
            let downloaded = word.downloaded || (uses > 0 && value.downloaded);
            filled.push(Word { text: word.text.replace(placeholder, &value.text), downloaded });
        }
        Ok(filled)
    }

    /// Follows the code that a shell or interpreter is given. `None` if its effect is not known.
    fn interpret(
        &mut self,
        call: &Call,
        code: Option<Code>,
        input: &Word,
    ) -> Result<Option<Effect>> {
        let (text, parameters, stdin) = match code {
            None => return Ok(None),
            Some(Code::Text(text, parameters)) => (text, parameters, input.clone()),
            Some(Code::Input) => (input.clone(), &[][..], Word::default()),
            Some(Code::File(file)) => match file.text.strip_prefix(PIPE_PATH) {
                Some(text) => (Word { text: text.to_owned(), ..*file }, &[][..], input.clone()),
                None => return self.execute(&file.text).map(|()| None),
            },
        };
        if matches!(&*call.program, "eval" | "source" | "." | "trap") {
            return self.shell_text(&text, &stdin).map(Some);
        }
        if !is_shell(&call.program) {
            self.script.runs_download |= text.downloaded;
            return Ok(None);
        }
        let effect = self.subshell(|walker| {
            walker.shell.is_child = true;
            (walker.shell.errexit, walker.shell.pipefail) = (false, false);
            walker.set_options(&call.args);
            for (number, parameter) in parameters.iter().enumerate() {
                walker.assign(&number.to_string(), parameter.clone());
            }
            walker.shell_text(&text, &stdin)
        });
        effect.map(Some)
    }

    fn shell_text(&mut self, text: &Word, input: &Word) -> Result<Effect> {
        self.script.runs_download |= text.downloaded;
        self.source(&text.text, input)
    }

    fn set_options(&mut self, args: &[String]) {
        self.shell.errexit |= has_option(args, "e", "") || args.iter().any(|arg| arg == "errexit");
        self.shell.errexit &= !args.iter().any(|arg| arg.starts_with("+e"));
        if let Some(pair) = args.windows(2).find(|pair| pair[1] == "pipefail") {
            self.shell.pipefail = pair[0].starts_with('-');
        }
    }

    /// The effect of a builtin on the shell that runs it.
    fn change_state(&mut self, call: &Call, args: &[Word], input: &Word) {
        match call.program.as_str() {
            "cd" | "pushd" if call.args == ["-"] => self.shell.cwd = Default::default(),
            "cd" | "pushd" => {
                self.shell.cwd = call.cwd.join(call.operands().next().unwrap_or("$HOME"));
            }
            "popd" => self.shell.cwd = Default::default(),
            "set" => self.set_options(&call.args),
            "exit" | "return" => self.shell.may_exit |= call.args != ["0"],
            "export" | "declare" | "local" | "readonly" | "typeset" => {
                args.iter().for_each(|arg| self.assign_word(arg));
            }
            "read" => {
                for name in call.operands() {
                    self.assign(name, Word { text: UNKNOWN.to_owned(), ..*input });
                }
            }
            _ => {}
        }
    }

    /// The commands of `find -exec`.
    fn find_actions(&mut self, call: &Call, args: &[Word]) -> Result<()> {
        let found = match programs::find_starts(call).first() {
            Some(start) if !programs::find_filters(call) => Word::new(*start),
            _ => Word::new(UNKNOWN),
        };
        for clause in args.split(|arg| arg.text == ";" || arg.text == "+") {
            let is_action =
                |arg: &Word| matches!(&*arg.text, "-exec" | "-execdir" | "-ok" | "-okdir");
            if let Some(action) = clause.iter().position(is_action) {
                let words = self.fill(&clause[action + 1..], "{}", &found)?;
                self.call(&words, &Word::default())?;
            }
        }
        Ok(())
    }
}
