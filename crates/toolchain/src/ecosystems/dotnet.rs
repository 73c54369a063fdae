//! .NET.

use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::results::{Summary, line_by_line, word_first};
use crate::{Places, TestSettings};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["cs", "fs"],
    manifests: &["*.csproj", "*.fsproj", "Directory.Packages.props"],
    package_settings: &["nuget.config", "NuGet.Config"],
    places: Places {
        movable: &[("NUGET_PACKAGES", "~/.nuget/packages"), ("DOTNET_CLI_HOME", "~")],
        search_paths: &["DOTNET_ROOT"],
        settings: &["~/.nuget/NuGet/NuGet.Config"],
        logins: &["~/.nuget/plugins"],
        ..Places::NONE
    },
    test_files: &["*Test.cs", "*Tests.cs", "*Spec.cs"],
    test_settings: &[("*.runsettings", TestSettings::Whole), ("*.csproj", TestSettings::Build)],
    marks: Marks {
        declares: &["[Fact", "[Test"],
        asserts: &["Assert."],
        skips: &["[Ignore", "Skip ="],
    },
    linters: &["dotnet format"],
    builders: &["dotnet build"],
    runners: &[Runner { name: "dotnet test", filters: &["--filter"], ..Runner::BLANK }],
    signs: Signs {
        no_tests: &["No test is available*", "No test matches*"],
        not_built: &["*: error CS*", "*: error FS*"],
        ..Signs::NONE
    },
    reader: Some(|| {
        line_by_line(|line, _| match line.words {
            ["Passed!" | "Failed!", "-", ..] => Some(Summary::More(word_first(line.words))),
            _ => None,
        })
    }),
    ..Ecosystem::BLANK
};
