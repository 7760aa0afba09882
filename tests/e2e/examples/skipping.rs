//! A machine without a language's tools.

use crate::support::prelude::*;

cases! {
    Shared: [a_language_without_its_tool_is_skipped_and_says_so],
}

async fn a_language_without_its_tool_is_skipped_and_says_so(_: &Scene) -> Result<()> {
    let mut list = command(std::env::current_exe()?, ["--list", "--ignored", "_balanced"]);
    let skipped = list.env("PATH", "").env_remove("WEIR_LAB").attempt("").await?;
    for (test, tool) in [("java_balanced", "mvn"), ("go_balanced", "go")] {
        assert_holds(&skipped.stdout, test);
        assert_holds(&skipped.stderr, &format!("{test} is skipped, as {tool} is not on the PATH."));
    }
    assert!(!skipped.stdout.contains("rust_balanced"), "{skipped:?}");
    Ok(())
}
