<?php
// php wp-posts.php SITE install|write PHOTOS: four photos to a post, in each of the ways that people show them.
[, $site, $step, $photos] = $argv;
define('WP_INSTALLING', $step == 'install');
require "$site/wp-load.php";
require_once ABSPATH . 'wp-admin/includes/admin.php';
require_once ABSPATH . 'wp-admin/includes/upgrade.php';
add_filter('pre_wp_mail', '__return_false');
if ($step == 'install') {
    wp_install('Photos', 'admin', 'admin@example.com', true, '', 'only-for-a-benchmark');
    exit;
}
switch_theme('twentytwentythree');
update_option('show_avatars', 0);
kses_remove_filters();
foreach (array_chunk(glob("$photos/*/*.jpg"), 4) as $number => $files) {
    $post = wp_insert_post(['post_title' => "Trip $number", 'post_status' => 'publish', 'tags_input' => ['t' . $number % 12]]);
    $ids = [];
    foreach ($files as $file) {
        copy($file, $copy = tempnam(sys_get_temp_dir(), 'photo'));
        $ids[] = media_handle_sideload(['name' => basename($file), 'tmp_name' => $copy], $post);
    }
    set_post_thumbnail($post, $ids[0]);
    $link = ['file', 'none', 'post'][$number % 3];
    $large = str_replace(WP_HOME, '', wp_get_attachment_image($ids[1], 'large'));
    $content = "<p>Some words about the trip.</p><figure>$large</figure>[gallery link=\"$link\" ids=\"$ids[2],$ids[3]\"]";
    wp_update_post(['ID' => $post, 'post_content' => $content]);
}
