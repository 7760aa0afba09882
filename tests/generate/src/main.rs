//! `cargo generate`: writes the CRDs and the API reference from the types.

use std::fs;

fn main() -> anyhow::Result<()> {
    for (path, contents) in weir_generate::files()? {
        let file = weir_lab::checkout().join(&path);
        file.parent().map(fs::create_dir_all).transpose()?;
        fs::write(file, contents)?;
        println!("{path}");
    }
    Ok(())
}
