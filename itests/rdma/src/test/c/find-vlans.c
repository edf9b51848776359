/* Prints what mlx5's fragment takes for the VLAN of each interface that is named, as the user nobody. */
#include <stdio.h>
#include <unistd.h>

int weft_mlx5_vlan(const char *network);

int main(int count, char **names)
{
    if (setuid(65534))
        return 1;
    for (int i = 1; i < count; i++)
        printf("%s: %d\n", names[i], weft_mlx5_vlan(names[i]));
    return 0;
}
