//! Where database migrations are kept, and the commands that apply them.

const FOLDERS: [&str; 6] = ["migrations", "migration", "migrate", "alembic", "drizzle", "db"];
const ENDINGS: [&str; 11] =
    [".sql", ".py", ".rb", ".php", ".exs", ".js", ".cjs", ".mjs", ".ts", ".go", ".cs"];

/// How a tool's migrations end, a file that shows the tool to be in use, and its command.
const TOOLS: [(&str, &str, &str); 11] = [
    (".py", "manage.py", "python manage.py migrate"),
    (".py", "migrations/alembic.ini", "flask db upgrade"),
    (".py", "alembic.ini", "alembic upgrade head"),
    (".rb", "bin/rails", "bin/rails db:migrate"),
    (".php", "artisan", "php artisan migrate"),
    (".exs", "mix.exs", "mix ecto.migrate"),
    (".sql", "prisma/schema.prisma", "npx prisma migrate deploy"),
    (".sql", "drizzle.config.ts", "npx drizzle-kit migrate"),
    (".sql", "diesel.toml", "diesel migration run"),
    (".js", "knexfile.js", "npx knex migrate:latest"),
    (".ts", "knexfile.ts", "npx knex migrate:latest"),
];

/// Migrations are numbered or dated, or lie in Alembic's `versions`. The code beside them is not.
pub fn is_migration(path: &str) -> bool {
    let is_home = |part: &&str| FOLDERS.iter().any(|name| part.eq_ignore_ascii_case(name));
    let is_ordered = |part: &str| {
        let number = part.trim_start_matches('V');
        part == "versions" || number.starts_with(|first: char| first.is_ascii_digit())
    };
    ENDINGS.iter().any(|ending| path.ends_with(ending))
        && !path.ends_with("__init__.py")
        && path.split('/').skip_while(|part| !is_home(part)).skip(1).any(is_ordered)
}

/// The command that applies a migration, if its tool is known. `has` asks about a folder's files.
pub fn migration_command(path: &str, has: impl Fn(&str) -> bool) -> Option<&'static str> {
    let mut tools = TOOLS.into_iter();
    tools.find(|(ending, mark, _)| path.ends_with(ending) && has(mark)).map(|(.., command)| command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_are_told_from_the_code_beside_them() {
        for path in [
            "shop/migrations/0002_fee.py",
            "migrations/versions/e517276bb1c2_users.py",
            "db/migrate/20260102_add_fee.rb",
            "prisma/migrations/20260102_fee/migration.sql",
            "src/main/resources/db/migration/V2__fee.sql",
        ] {
            assert!(is_migration(path), "{path}");
        }
        for path in [
            "migrations/env.py",
            "migrations/versions/__init__.py",
            "django/db/migrations/graph.py",
            "docs/migrations/2.0.md",
            "src/2fa/migrate.py",
        ] {
            assert!(!is_migration(path), "{path}");
        }
    }
}
