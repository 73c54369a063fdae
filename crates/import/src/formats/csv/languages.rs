//! Jira's columns and values in Spanish, German, French and Portuguese.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::found::fold;

/// Each English word, and its translations.
const WORDS: &[(&str, &str)] = &[
    ("Title", "Título, Titel, Titre"),
    ("Summary", "Resumen, Zusammenfassung, Résumé, Resumo"),
    ("Task", "Tarea, Aufgabe, Tâche, Tarefa"),
    ("Key", "Clave, Clave de incidencia, Clave de actividad, Schlüssel, Vorgangsschlüssel"),
    ("Key", "Clé, Clé de ticket, Chave, Chave da item, Chave do item"),
    ("Issue id", "ID de la incidencia, Vorgangs-ID, ID de ticket, ID da item, ID do item"),
    ("Parent", "Principal, Clave principal, Übergeordnet, Übergeordnete ID, Pai, Chave pai"),
    ("Description", "Descripción, Beschreibung, Descrição"),
    ("Acceptance criteria", "Criterios de aceptación"),
    ("Acceptance criteria", "Akzeptanzkriterien, Critères d'acceptation, Critérios de aceitação"),
    ("Status", "Estado, État, Statut"),
    ("Status category", "Categoría de estado, Statuskategorie"),
    ("Status category", "Catégorie d'état, Categoria do status"),
    ("Resolution", "Resolución, Lösung, Résolution, Resolução"),
    ("Priority", "Prioridad, Priorität, Priorité, Prioridade"),
    ("Custom field", "Campo personalizado, Champs personnalisés, Champ personnalisé"),
    ("Custom field", "Benutzerdefinierte Felder, Benutzerdefiniertes Feld"),
    (
        "Assignee",
        "Persona asignada, Bearbeiter, Zugewiesene Person, Personne assignée, Responsável",
    ),
    ("Reporter", "Informador, Autor, Rapporteur, Relator"),
    ("Creator", "Creador, Ersteller, Créateur, Criador"),
    ("Created", "Creada, Erstellt, Création, Criado"),
    ("Updated", "Actualizada, Aktualisiert, Mise à jour, Atualizado(a)"),
    ("Resolved", "Resuelta, Gelöst, Résolu, Resolvido"),
    ("To Do", "Por hacer, Tareas por hacer, Abierta, Zu erledigen, Aufgaben, Offen"),
    ("To Do", "À faire, Tarefas pendentes, Itens pendentes"),
    ("Done", "Listo, Hecho, Finalizada, Finalizado, Cerrada, Fertig, Erledigt, Geschlossen"),
    ("Done", "Terminé, Terminé(e), Concluído, Itens concluídos"),
    ("Won't Do", "No se hará, No se corregirá, Wird nicht erledigt, Wird nicht behoben"),
    ("Cancelled", "Cancelada, Cancelado, Abgebrochen, Annulé"),
    ("Duplicate", "Duplicada, Duplicado, Duplikat, Doublon"),
    ("Highest", "Muy alta, Höchste, Sehr hoch"),
    ("High", "Alta, Hoch, Haute"),
    ("Medium", "Media, Mittel, Moyenne"),
    ("Low", "Baja, Niedrig, Basse, Baixa"),
    ("Lowest", "Muy baja, Niedrigste, Sehr niedrig"),
    ("Yes", "Sí, Ja, Oui, Sim"),
];

/// Jira words a link's column in many ways, but each has one of these for the link's direction.
pub(super) const INWARD: [&str; 5] = ["inward", "interna", "entrant", "eingehend", "entrada"];
pub(super) const OUTWARD: [&str; 5] = ["outward", "saliente", "sortant", "ausgehend", "saída"];

/// The English for a heading or a value. Any other text stays as it is.
pub(super) fn in_english(text: &str) -> &str {
    static ENGLISH: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
        let pairs = WORDS.iter().flat_map(|(english, translations)| {
            translations.split(", ").map(|translation| (unaccented(translation), *english))
        });
        pairs.collect()
    });
    ENGLISH.get(&unaccented(text)).copied().unwrap_or(text)
}

/// People leave accents out, and macOS may store one apart from its letter.
fn unaccented(text: &str) -> String {
    const LETTERS: [(&str, char); 6] =
        [("áàâãä", 'a'), ("éèê", 'e'), ("í", 'i'), ("óôõö", 'o'), ("úü", 'u'), ("ç", 'c')];
    let plain = |letter| LETTERS.iter().find(|(accented, _)| accented.contains(letter));
    fold(text).chars().map(|letter| plain(letter).map_or(letter, |(_, plain)| *plain)).collect()
}
