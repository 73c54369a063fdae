//! Exports from trackers, and what spreadsheets make of them.

use std::fs;

use loopdex_import::{Input, Options, read};

use crate::{assert_noted, fixture, folder, from_path, from_text, outline};

fn refusal(text: &str) -> String {
    let path = folder(&[("tasks.csv", text)]);
    read(Input::Path(&path.path().join("tasks.csv")), &Options::default()).unwrap_err().to_string()
}

#[test]
fn a_jira_issue_keeps_its_text_and_says_what_was_left_out() {
    let imported = from_path(&fixture("jira/Jira.csv"));
    let task = &imported.tasks[2];
    assert_eq!((&*task.title, task.priority), ("Lend a packet, to a member", Some(0)));
    assert_eq!(task.description, "A member takes one home.\nSay \"none left\" at zero.");
    assert!(task.notes.contains("Labels:\nloans\nstock"));
    assert_noted(&imported.notes, &["left out: Assignee, Created", "SEED-4: was `Won't Do`"]);
}

#[test]
fn how_a_spreadsheet_saved_it_makes_no_difference() {
    let text = fs::read_to_string(fixture("jira/Jira.csv")).unwrap();
    let with = |sign: &str| text.replace(',', sign).replace(&format!("t{sign} to"), "t, to");
    let unicode_text = format!("\u{feff}{}", with("\t").replace('\n', "\r\n"));
    for bytes in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        format!("```csv\n{text}```\n").into_bytes(),
        format!("sep=;\n{}", with(";")).into_bytes(),
        format!("Sprint 3,,\n,,\n{text},,,\n\n").into_bytes(),
        unicode_text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let imported = read(Input::Stdin(&bytes), &Options::default()).unwrap();
        assert_eq!(imported.tasks, from_text(&text).tasks);
    }
}

#[test]
fn no_row_is_left_out_in_silence() {
    let imported = from_text("My plan\nID,Task,Done\n1,a,TRUE\n2,,\n3,'=b,no\n");
    assert_eq!(outline(&imported.tasks), "1 done; 3 draft");
    assert_eq!(imported.tasks[1].title, "=b");
    assert_noted(&imported.notes, &["`My plan`, which is above", "line 4, which has no title"]);
    assert_noted(&from_text("Title,Parent\na,7\n").notes, &["Parent, not in the file"]);
}

#[test]
fn a_table_that_would_be_misread_is_refused() {
    for (text, cause) in [
        ("Who,When\nAna,May\n", "no column holds the tasks' titles"),
        ("ID,Title\n1,Lend, or not\n", "line 2 has more cells than the header"),
        ("ID,Title\n1,\"Lend\n2,Return\n", "line 2"),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
}

#[test]
fn a_jira_export_in_another_language_is_read() {
    let spanish = from_path(&fixture("jira/Jira.es.csv"));
    assert_eq!(outline(&spanish.tasks), outline(&from_path(&fixture("jira/Jira.csv")).tasks));
    let task = &spanish.tasks[2];
    assert_eq!((&*task.title, &*task.description), ("Prestar un sobre", "Un socio se lleva uno."));
    assert_eq!(task.criteria, ["Queda uno menos"]);
    assert_eq!(spanish.tasks[1].priority, Some(1));

    let text = fs::read_to_string(fixture("jira/Jira.es.csv")).unwrap();
    let apart = text.replace('á', "a\u{301}").replace('ó', "o\u{301}").replace('í', "i");
    assert_eq!(from_text(&apart).tasks, spanish.tasks);

    let german = from_text(
        "Vorgangstyp;Vorgangsschlüssel;Zusammenfassung;Status;Lösung;Beschreibung\n\
         Task;SEED-1;Tüten lagern;Fertig;Erledigt;\n\
         Task;SEED-2;Tüte verleihen;Zu erledigen;;Eine je Mitglied\n\
         Task;SEED-3;Karten drucken;Geschlossen;Duplikat;\n",
    );
    assert_eq!(outline(&german.tasks), "SEED-1 done; SEED-2 draft; SEED-3 skipped");
    let task = &german.tasks[1];
    assert_eq!((&*task.title, &*task.description), ("Tüte verleihen", "Eine je Mitglied"));
}

#[test]
fn a_data_row_is_never_the_header() {
    for text in [
        "Typ,Klucz,Podsumowanie\nTask,SEED-1,Lend\nTask,SEED-2,Return\n",
        "Typ,Stan,Podsumowanie\nTask,Done,Sprint review\nBug,Open,Return\n",
        ",Typ,Podsumowanie,Stan,Kto\n1,Task,Description,Open,Ana\n2,Bug,Return,Open,Ana\n",
        "Typ,Opis\nBug,\"A table:\n|Title|Status|\n|a|b|\"\n",
    ] {
        assert!(refusal(text).contains("call that column `Title`"), "{text}");
    }
    let imported = from_text("ID,Summary,Typ,Stan,Kiedy\n1,Lend,Task,Done,Sprint 1\n");
    assert_eq!(imported.tasks[0].title, "Lend");
    let titled = from_text("Plan,,May\nID,Task,Done\n1,Lend,no\n");
    assert_eq!(titled.tasks[0].title, "Lend");
}
